import type { TestRef } from '../../grading/ids.js'
import type { Files } from '../../store/files.js'
import { hashOf } from '../../support/hash.js'
import { type Library, type Passage, titlesOf } from '../code/library.js'

/** One version of a test. */
export interface Version extends TestRef {
  body: Passage
  /** The same for a test that has only moved to another file. */
  print: string
}

/** A test that is required, and the step that it belongs to. */
export interface Entry extends Version {
  owner: string
}

export interface Exclusion {
  test: string
  reason: string
}

export function versionsOf(library: Library, files: Files, tests: TestRef[]): Promise<Version[]> {
  const texts = new Map<Passage, string>()
  return Promise.all(
    tests.map(async ({ id, file }) => {
      const body = await library.bodyOf(files, { id, file })
      const text = texts.get(body) ?? hashOf(body.text.replace(/\s+/g, ''))
      texts.set(body, text)
      return { id, file, body, print: `${titlesOf({ id, file }).at(-1)} ${text}` }
    }),
  )
}

/** Which tests are required at one point of a chain. It follows a test by its name and text, since ids drift. */
export class Ledger {
  readonly #byPrint: Map<string, Entry>

  constructor(
    readonly entries: Map<string, Entry>,
    /** The prints of tests that were excluded, which stay so until they change. */
    readonly barred: Set<string>,
  ) {
    this.#byPrint = new Map([...entries.values()].map((entry) => [entry.print, entry]))
  }

  /** The entry for a test that is as it was, in the same place or another. */
  same({ id, print }: Version): Entry | undefined {
    const entry = this.entries.get(id)
    return entry?.print === print ? entry : this.#byPrint.get(print)
  }
}

const clock =
  /\b(time\.(time|perf_counter|monotonic|process_time)|(Date|performance)\.now|process\.hrtime|time\.Since|Instant::now|System\.(nanoTime|currentTimeMillis))\b/

/** Whether a test measures how long something takes, which a busy machine can fail. */
export function timesItself({ text }: Passage): boolean {
  return (
    clock.test(text) &&
    /elapsed|duration|took|\w*(start|begin|t0)\w*\)? *[<>]|time\w* *<|Since\(\w+\) *[<>]/i.test(text)
  )
}
