// A window is a run of consecutive spans, which becomes one chain.
import { maxIndex } from 'd3-array'
import { clip, oneLine } from '../../support/index.js'
import type { DropReason } from '../drop-log.js'
import { passes, type TreeResults } from '../environment/results.js'
import { fallbackRequest } from '../requests/compose.js'
import type { CommitRange, StepSpan } from '../steps/commit-range.js'
import { failsByChance } from '../steps/test-span.js'
import { buildSteps, type MinedStep } from './build-steps.js'
import { writeDraft } from './chain-folder.js'
import { applyOnStartTree, runOnStartTree } from './on-start-tree.js'
import { proveChain, type StepProof } from './prove.js'

/** The commits that may end no step, and the tests that may not be required, each with the reason. Later tries keep them. */
export interface Rejections {
  commits: Map<string, DropReason>
  tests: Map<string, string>
}

/**
 * Picks the spans for the newest of `chains` chains of `steps`, or fewer spans if there are no more. Where there are some
 * to spare, it favours chains in which most changes do not apply without the steps before, which costs no test run.
 */
export async function chooseWindow(range: CommitRange, spans: StepSpan[], steps: number, chains: number) {
  const windowAt = (skipped: number) => spans.slice(0, spans.length - skipped).slice(-steps)
  const spare = spans.length - chains * steps
  const scores: number[] = []
  for (let skipped = 0; spare > 0 && skipped <= spare; skipped++) {
    let conflicts = 0
    for (let chain = 0; chain < chains; chain++) {
      const window = windowAt(skipped + chain * steps)
      const start = await range.trees.of((window[0] as StepSpan).base)
      for (const span of window) if (!(await applyOnStartTree(range, start, span)).isClean) conflicts++
    }
    scores.push(conflicts)
  }
  return windowAt(spare > 0 ? maxIndex(scores) : 0)
}

/** Makes consecutive spans into a proved chain in the draft folder. Gives undefined if it added to `rejections` instead. */
export async function tryWindow(
  range: CommitRange,
  window: StepSpan[],
  rejections: Rejections,
  repositoryId: string,
  stepsDone: number,
): Promise<MinedStep[] | undefined> {
  for (const [test, reason] of window.flatMap((span) => [...span.unreliable])) rejections.tests.set(test, reason)
  const countRejections = () => rejections.commits.size + rejections.tests.size
  const rejectedBefore = countRejections()
  const makeCounter = (phase: 'composing' | 'proving') => {
    let steps = stepsDone
    return () => range.progress.advance(phase, ++steps)
  }
  const start = await range.trees.of((window[0] as StepSpan).base)
  const startResults = await Promise.all(window.map((span) => runOnStartTree(range, start, span)))
  const rejectUnlessFailing = (span: StepSpan, tests: StepSpan['failToPass']) => {
    const results = startResults[window.indexOf(span)] as TreeResults
    const detail = 'its tests pass on the start tree, so it only undoes a change made since'
    if (tests.length === 0) rejections.commits.set(span.end.id, { kind: 'its tests do not pass every time' })
    else if (tests.every(({ id }) => passes(results, id)))
      rejections.commits.set(span.end.id, { kind: 'doing nothing passes it', detail })
  }
  for (const span of window) {
    const reliable = span.failToPass.filter(({ id }) => !rejections.tests.has(id))
    rejectUnlessFailing(span, reliable)
  }
  if (countRejections() > rejectedBefore) return undefined

  const steps = await buildSteps(range, window, rejections.tests, makeCounter('composing'))
  for (const { span, own, request } of steps) {
    rejectUnlessFailing(span, own)
    if (request === fallbackRequest)
      rejections.commits.set(span.end.id, { kind: 'nothing says what it is for', detail: 'give a --writer' })
  }
  if (countRejections() > rejectedBefore) return undefined

  await writeDraft(range, steps, repositoryId)
  for (const proof of await proveChain(range, steps, makeCounter('proving'))) rejectUnproved(proof, rejections)
  return countRejections() > rejectedBefore ? undefined : steps
}

function rejectUnproved({ step, reference, noWork }: StepProof, rejections: Rejections): void {
  const reject = (kind: string, detail: string) => rejections.commits.set(step.span.end.id, { kind, detail })
  const failed = reference.failures.map(({ test }) => test).filter((test) => step.required.has(test))
  const [first] = reference.failures
  // A few tests that passed while mining and fail now are flaky. More than that is something else.
  if (first && (failed.length === 0 || failed.length > Math.max(3, step.required.size / 10)))
    reject('the grader fails its reference', clip(oneLine(`${first.test} ${first.message}`), 300))
  else
    for (const test of [...failed, ...reference.flaky])
      rejections.tests.set(test, 'it does not pass on the reference every time')
  const isOwn = (test: string) => step.own.some(({ id }) => id === test)
  if (!first && !noWork.failures.some((failure) => failure.step === step.id && isOwn(failure.test)))
    reject(failsByChance, 'the grader passed them with no work done')
}
