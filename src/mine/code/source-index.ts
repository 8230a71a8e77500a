import { isJavaScriptTestFile } from '../../runners/index.js'
import type { Files } from '../../store/index.js'
import {
  findTestBlocks,
  identifiersIn,
  languageOf,
  locateTest,
  type MaskedSource,
  maskSource,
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
  blocks(): ReturnType<typeof findTestBlocks>
  /** Its names, and its strings that could be names. */
  words(): Set<string>
  passages: Map<string, TestExcerpt>
}

/** Generated and bundled files are too large to be worth reading. */
const largest = 1_000_000

/** What the files of a history say. Each version of a file is read once. */
export class SourceIndex {
  readonly #readings = new Map<string, Promise<IndexedFile>>()
  readonly #titled = new WeakMap<Files, Promise<Map<string, string[]>>>()

  constructor(private readonly trees: HistoryTrees) {}

  read(files: Files, path: string): Promise<IndexedFile> {
    const language = languageOf(path)
    const key = `${files.get(path)} ${language}`
    const reading =
      this.#readings.get(key) ??
      this.trees.text(files, path).then((text): IndexedFile => {
        // Data files mostly quote their texts as JavaScript does.
        const code = maskSource(text.length > largest ? '' : text, language ?? 'javascript')
        const blocks = once(() => (language ? findTestBlocks(code) : []))
        const keys = () => code.strings.filter((each) => /^\w+$/.test(each.text)).map((each) => each.text)
        const words = once(() => identifiersIn(`${code.masked} ${keys().join(' ')}`))
        return { code, declarations: once(() => findDeclarations(code)), blocks, words, passages: new Map() }
      })
    this.#readings.set(key, reading)
    return reading
  }

  /** Where a test is written. AVA's report names no file, so its title has to tell. Empty if that is unclear. */
  async findTestFile(files: Files, test: TestRef): Promise<string> {
    if (test.file) return test.file
    const titled = this.#titled.get(files) ?? this.#filesByTitle(files)
    this.#titled.set(files, titled)
    const titles = test.id.split(/ [>›] /)
    const found = (await titled).get(titles.at(-1) ?? '') ?? []
    const isNamed = (path: string) => titles.slice(0, -1).every((title) => path.includes(title))
    const [only = '', ...others] = found.length > 1 ? found.filter(isNamed) : found
    return others.length === 0 ? only : ''
  }

  /** The text of a test. Cases that a table or a loop makes share that of the group or the file around them. */
  async readTestBody(files: Files, test: TestRef): Promise<TestExcerpt> {
    const reading = await this.read(files, await this.findTestFile(files, test))
    const range = locateTest(reading.blocks(), titlesOf(test))
    return passageOf(reading, [range ?? { start: 0, end: reading.code.text.length }])
  }

  /** What a file holds besides these tests: imports, helpers and data. */
  async readOutsideTests(files: Files, file: string, tests: TestRef[]): Promise<TestExcerpt> {
    const reading = await this.read(files, file)
    const homes = await Promise.all(tests.map((test) => this.findTestFile(files, test)))
    const taken = tests
      .filter((_, at) => homes[at] === file)
      .flatMap((test) => locateTest(reading.blocks(), titlesOf(test)) ?? [])
      .sort((a, b) => a.start - b.start)
    const ranges: TextRange[] = []
    let start = 0
    for (const range of taken) {
      if (range.start > start) ranges.push({ start, end: range.start })
      start = Math.max(start, range.end)
    }
    return passageOf(reading, [...ranges, { start, end: reading.code.text.length }])
  }

  async #filesByTitle(files: Files): Promise<Map<string, string[]>> {
    const paths = [...files.keys()].filter(isJavaScriptTestFile)
    const readings = await Promise.all(paths.map(async (path) => ({ path, ...(await this.read(files, path)) })))
    const titled = new Map<string, string[]>()
    for (const { path, blocks } of readings)
      for (const { name } of blocks()) titled.set(name, [...(titled.get(name) ?? []), path])
    return titled
  }
}

/** A test's titles, without its file. A case's values stay a part of the last one. */
export function titlesOf({ id, file }: TestRef): string[] {
  // AVA puts a short form of the file's path before each title.
  if (!file) return id.replace(/^.* › /s, '').split(' > ')
  const path = id.startsWith(file) ? id.slice(file.length) : ` > ${id}`
  return path.startsWith('::') ? path.slice(2).split(/(?<!\[.*)::/s) : path.slice(3).split(' > ')
}

function passageOf({ code, passages }: IndexedFile, ranges: TextRange[]): TestExcerpt {
  const key = JSON.stringify(ranges.map(({ start, end }) => [start, end]))
  const known = passages.get(key)
  if (known) return known
  const slices = (text: string) => ranges.map(({ start, end }) => text.slice(start, end)).join('\n')
  const strings = code.strings
    .filter(({ at }) => ranges.some(({ start, end }) => at >= start && at < end))
    .map(({ text }) => text)
  // Tests also reach names through strings, to patch them or to import them.
  const reached = strings.filter((text) => /^[\w$./]+$/.test(text) && /[._]/.test(text))
  const passage = {
    text: slices(code.text),
    names: identifiersIn(`${slices(code.masked)} ${reached.join(' ')}`),
    strings,
  }
  passages.set(key, passage)
  return passage
}

function once<T>(make: () => T): () => T {
  let made: T | undefined
  return () => (made ??= make())
}
