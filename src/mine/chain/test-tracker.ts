import type { Files } from '../../store/index.js'
import { hashOf } from '../../support/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { type SourceIndex, type TestExcerpt, titlesOf } from '../code/source-index.js'

/** One version of a test. */
export interface TestVersion extends TestRef {
  body: TestExcerpt
  /** The same for a test that has only moved to another file. */
  fingerprint: string
}

/** A test that is required, and the step that it belongs to. */
export interface TrackedTest extends TestVersion {
  owner: string
}

export interface ExcludedTest {
  test: string
  reason: string
}

export function readTestVersions(sourceIndex: SourceIndex, files: Files, tests: TestRef[]): Promise<TestVersion[]> {
  const texts = new Map<TestExcerpt, string>()
  return Promise.all(
    tests.map(async ({ id, file }) => {
      const body = await sourceIndex.readTestBody(files, { id, file })
      const text = texts.get(body) ?? hashOf(body.text.replace(/\s+/g, ''))
      texts.set(body, text)
      return { id, file, body, fingerprint: `${titlesOf({ id, file }).at(-1)} ${text}` }
    }),
  )
}

/** Which tests are required at one point of a chain. It follows a test by its name and text, since ids drift. */
export class TestTracker {
  readonly #byPrint: Map<string, TrackedTest>

  constructor(
    readonly entries: Map<string, TrackedTest>,
    /** The prints of tests that were excluded, which stay so until they change. */
    readonly excludedFingerprints: Set<string>,
  ) {
    this.#byPrint = new Map([...entries.values()].map((entry) => [entry.fingerprint, entry]))
  }

  /** The entry for a test that is as it was, in the same place or another. */
  same({ id, fingerprint }: TestVersion): TrackedTest | undefined {
    const entry = this.entries.get(id)
    return entry?.fingerprint === fingerprint ? entry : this.#byPrint.get(fingerprint)
  }
}

const clock =
  /\b(time\.(time|perf_counter|monotonic|process_time)|(Date|performance)\.now|process\.hrtime|time\.Since|Instant::now|System\.(nanoTime|currentTimeMillis))\b/

/** Whether a test measures how long something takes, which a busy machine can fail. */
export function assertsOnClock({ text }: TestExcerpt): boolean {
  return (
    clock.test(text) &&
    /elapsed|duration|took|\w*(start|begin|t0)\w*\)? *[<>]|time\w* *<|Since\(\w+\) *[<>]/i.test(text)
  )
}
