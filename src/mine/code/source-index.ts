import { posix } from 'node:path'
import { isJavaScriptTestFile } from '../../runners/index.js'
import type { Files } from '../../store/index.js'
import {
  findTestBlocks,
  identifiersIn,
  languageOf,
  locateTest,
  type MaskedSource,
  maskSource,
  memoize,
  type TestBlock,
  type TextRange,
} from '../../support/index.js'
import type { TestRef } from '../../test-environment/index.js'
import type { HistoryTrees } from '../history/trees.js'
import { type Declaration, findDeclarations } from './declarations.js'

/** A piece of a test file, and what it mentions. */
export interface TestExcerpt {
  text: string
  names: Set<string>
  strings: string[]
}

interface IndexedFile {
  code: MaskedSource
  declarations(): Declaration[]
  blocks(): TestBlock[]
  /** Its names, and its strings that could be names. */
  words(): Set<string>
  excerpts: Map<string, TestExcerpt>
}

/** Generated and bundled files are too large to be worth indexing. */
const maxFileLength = 1_000_000

/** The declarations, tests and strings in the files of a repository's history. Each version of a file is read once. */
export class SourceIndex {
  readonly #files = new Map<string, Promise<IndexedFile>>()
  readonly #titleIndexes = new WeakMap<Files, Promise<Map<string, string[]>>>()

  constructor(private readonly trees: HistoryTrees) {}

  read(files: Files, path: string): Promise<IndexedFile> {
    const language = languageOf(path)
    const key = `${files.get(path)} ${posix.extname(path)}`
    const indexed =
      this.#files.get(key) ??
      this.trees.text(files, path).then((text): IndexedFile => {
        // Data files mostly quote their texts as JavaScript does.
        const code = maskSource(text.length > maxFileLength ? '' : text, language ?? 'javascript')
        const blocks = memoize<TestBlock[], void>(() => (language ? findTestBlocks(code) : []))
        const keys = () => code.strings.filter((each) => /^\w+$/.test(each.text)).map((each) => each.text)
        const words = memoize<Set<string>, void>(() => identifiersIn(`${code.masked} ${keys().join(' ')}`))
        const declarations = memoize<Declaration[], void>(() => findDeclarations(path, code))
        return { code, declarations, blocks, words, excerpts: new Map() }
      })
    this.#files.set(key, indexed)
    return indexed
  }

  /** Where a test is written. AVA's report names no file, so its title has to tell. Empty if that is unclear. */
  async findTestFile(files: Files, test: TestRef): Promise<string> {
    if (test.file) return test.file
    const filesByTitle = this.#titleIndexes.get(files) ?? this.#indexTitles(files)
    this.#titleIndexes.set(files, filesByTitle)
    const titles = test.id.split(/ [>›] /)
    const found = (await filesByTitle).get(titles.at(-1) ?? '') ?? []
    const isNamed = (path: string) => titles.slice(0, -1).every((title) => path.includes(title))
    const [only = '', ...others] = found.length > 1 ? found.filter(isNamed) : found
    return others.length === 0 ? only : ''
  }

  /** The text of a test. Cases that a table or a loop makes share that of the group or the file around them. */
  async readTestBody(files: Files, test: TestRef): Promise<TestExcerpt> {
    const indexed = await this.read(files, await this.findTestFile(files, test))
    const range = locateTest(indexed.blocks(), titlesOf(test))
    return cutExcerpt(indexed, [range ?? { start: 0, end: indexed.code.text.length }])
  }

  /** What a file holds besides these tests: imports, helpers and data. */
  async readOutsideTests(files: Files, file: string, tests: TestRef[]): Promise<TestExcerpt> {
    const indexed = await this.read(files, file)
    const testFiles = await Promise.all(tests.map((test) => this.findTestFile(files, test)))
    const taken = tests
      .filter((_, at) => testFiles[at] === file)
      .flatMap((test) => locateTest(indexed.blocks(), titlesOf(test)) ?? [])
      .sort((a, b) => a.start - b.start)
    const ranges: TextRange[] = []
    let start = 0
    for (const range of taken) {
      if (range.start > start) ranges.push({ start, end: range.start })
      start = Math.max(start, range.end)
    }
    return cutExcerpt(indexed, [...ranges, { start, end: indexed.code.text.length }])
  }

  async #indexTitles(files: Files): Promise<Map<string, string[]>> {
    const paths = [...files.keys()].filter(isJavaScriptTestFile)
    const indexed = await Promise.all(paths.map(async (path) => ({ path, ...(await this.read(files, path)) })))
    const filesByTitle = new Map<string, string[]>()
    for (const { path, blocks } of indexed)
      for (const { name } of blocks()) filesByTitle.set(name, [...(filesByTitle.get(name) ?? []), path])
    return filesByTitle
  }
}

/** A test's titles, without its file. A case's values stay a part of the last one. */
export function titlesOf({ id, file }: TestRef): string[] {
  // AVA puts a short form of the file's path before each title.
  if (!file) return id.replace(/^.* › /s, '').split(' > ')
  const path = id.startsWith(file) ? id.slice(file.length) : ` > ${id}`
  return path.startsWith('::') ? path.slice(2).split(/(?<!\[.*)::/s) : path.slice(3).split(' > ')
}

function cutExcerpt({ code, excerpts }: IndexedFile, ranges: TextRange[]): TestExcerpt {
  const key = JSON.stringify(ranges.map(({ start, end }) => [start, end]))
  const known = excerpts.get(key)
  if (known) return known
  const slices = (text: string) => ranges.map(({ start, end }) => text.slice(start, end)).join('\n')
  const strings = code.strings
    .filter(({ at }) => ranges.some(({ start, end }) => at >= start && at < end))
    .map(({ text }) => text)
  // Tests also reach names through strings, to patch them or to import them.
  const reached = strings.filter((text) => /^[\w$./]+$/.test(text) && /[._]/.test(text))
  const excerpt = {
    text: slices(code.text),
    names: identifiersIn(`${slices(code.masked)} ${reached.join(' ')}`),
    strings,
  }
  excerpts.set(key, excerpt)
  return excerpt
}
