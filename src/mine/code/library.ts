import type { Files } from '../../store/files.js'
import type { Trees } from '../history/trees.js'
import { blocksOf, locate, type Range } from './blocks.js'
import { type Declaration, declarationsIn } from './declarations.js'
import { type Code, languageOf, lex, namesIn } from './lexer.js'

/** A piece of a test file, and what it mentions. */
export interface Passage {
  text: string
  names: Set<string>
  strings: string[]
}

interface Reading {
  code: Code
  declarations(): Declaration[]
  blocks(): ReturnType<typeof blocksOf>
  /** Its names, and its strings that could be names. */
  words(): Set<string>
  passages: Map<string, Passage>
}

/** Generated and bundled files are too large to be worth reading. */
const largest = 1_000_000

/** What the files of a history say. Each version of a file is read once. */
export class Library {
  readonly #readings = new Map<string, Promise<Reading>>()

  constructor(private readonly trees: Trees) {}

  read(files: Files, path: string): Promise<Reading> {
    const language = languageOf(path)
    const key = `${files.get(path)} ${language}`
    const reading =
      this.#readings.get(key) ??
      this.trees.text(files, path).then((text): Reading => {
        // Data files mostly quote their texts as JavaScript does.
        const code = lex(text.length > largest ? '' : text, language ?? 'javascript')
        const blocks = once(() => (language ? blocksOf(code) : []))
        const keys = () => code.strings.filter((each) => /^\w+$/.test(each.text)).map((each) => each.text)
        const words = once(() => namesIn(`${code.bare} ${keys().join(' ')}`))
        return { code, declarations: once(() => declarationsIn(code)), blocks, words, passages: new Map() }
      })
    this.#readings.set(key, reading)
    return reading
  }

  /** The text of a test. Cases that a table or a loop makes share that of the group or the file around them. */
  async bodyOf(files: Files, { id, file }: { id: string; file: string }): Promise<Passage> {
    const reading = await this.read(files, file)
    const range = locate(reading.blocks(), titlesOf({ id, file }))
    return passageOf(reading, [range ?? { start: 0, end: reading.code.text.length }])
  }

  /** What a file holds besides these tests: imports, helpers and data. */
  async restOf(files: Files, file: string, ids: string[]): Promise<Passage> {
    const reading = await this.read(files, file)
    const taken = ids
      .flatMap((id) => locate(reading.blocks(), titlesOf({ id, file })) ?? [])
      .sort((a, b) => a.start - b.start)
    const ranges: Range[] = []
    let start = 0
    for (const range of taken) {
      if (range.start > start) ranges.push({ start, end: range.start })
      start = Math.max(start, range.end)
    }
    return passageOf(reading, [...ranges, { start, end: reading.code.text.length }])
  }
}

/** A test's titles, without its file. A case's values stay a part of the last one. */
export function titlesOf({ id, file }: { id: string; file: string }): string[] {
  const path = file && id.startsWith(file) ? id.slice(file.length) : ` > ${id}`
  return path.startsWith('::') ? path.slice(2).split(/(?<!\[.*)::/s) : path.slice(3).split(' > ')
}

function passageOf({ code, passages }: Reading, ranges: Range[]): Passage {
  const key = JSON.stringify(ranges.map(({ start, end }) => [start, end]))
  const known = passages.get(key)
  if (known) return known
  const slices = (text: string) => ranges.map(({ start, end }) => text.slice(start, end)).join('\n')
  const strings = code.strings
    .filter(({ at }) => ranges.some(({ start, end }) => at >= start && at < end))
    .map(({ text }) => text)
  // Tests also reach names through strings, to patch them or to import them.
  const reached = strings.filter((text) => /^[\w$./]+$/.test(text) && /[._]/.test(text))
  const passage = { text: slices(code.text), names: namesIn(`${slices(code.bare)} ${reached.join(' ')}`), strings }
  passages.set(key, passage)
  return passage
}

function once<T>(make: () => T): () => T {
  let made: T | undefined
  return () => (made ??= make())
}
