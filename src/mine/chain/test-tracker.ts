import type { Files } from '../../store/index.js'
import { hashOf, memoize } from '../../support/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { type SourceIndex, type TestExcerpt, titlesOf } from '../code/source-index.js'

/** One version of a test. */
export interface TestVersion extends TestRef {
  body: TestExcerpt
  /** Its title and a hash of its text, which stay the same when it moves to another file. */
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
  const hashText = memoize((body: TestExcerpt) => hashOf(body.text.replace(/\s+/g, '')))
  return Promise.all(
    tests.map(async ({ id, file }) => {
      const body = await sourceIndex.readTestBody(files, { id, file })
      return { id, file, body, fingerprint: `${titlesOf({ id, file }).at(-1)} ${hashText(body)}` }
    }),
  )
}

/** Which tests are required at one point of a chain. It follows a test by its name and text, since ids change. */
export class TestTracker {
  readonly required: Map<string, TrackedTest>
  /** A test that was excluded stays so until its text changes. */
  readonly excludedFingerprints: Set<string>
  readonly #byFingerprint: Map<string, TrackedTest>

  constructor(required: TrackedTest[], excludedFingerprints: string[] = []) {
    this.required = new Map(required.map((test) => [test.id, test]))
    this.excludedFingerprints = new Set(excludedFingerprints)
    this.#byFingerprint = new Map(required.map((test) => [test.fingerprint, test]))
  }

  /** The required test with the same text, in the same place or another. */
  findUnchanged({ id, fingerprint }: TestVersion): TrackedTest | undefined {
    const test = this.required.get(id)
    return test?.fingerprint === fingerprint ? test : this.#byFingerprint.get(fingerprint)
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
