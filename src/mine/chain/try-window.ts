import { clip, oneLine } from '../../support/index.js'
import { passes } from '../environment/results.js'
import { fallbackRequest } from '../requests/compose.js'
import type { CommitRange, DropReason, StepSpan } from '../steps/commit-range.js'
import { buildSteps, type MinedStep } from './build-steps.js'
import { writeDraft } from './draft.js'
import { onStartTree } from './on-start-tree.js'
import { proveChain } from './prove.js'

/** What has been learnt against commits and tests, which holds for every later try. */
export interface Rejections {
  banned: Map<string, DropReason>
  unreliable: Map<string, string>
}

/** Makes a window into a proved chain in the draft folder. Undefined if it found new objections instead. */
export async function tryWindow(
  range: CommitRange,
  window: StepSpan[],
  rejections: Rejections,
  repository: string,
  done: number,
): Promise<MinedStep[] | undefined> {
  const { context } = range
  const { banned, unreliable } = rejections
  for (const [test, reason] of window.flatMap((span) => [...span.unreliable])) unreliable.set(test, reason)
  const count = () => banned.size + unreliable.size
  const known = count()
  const counter = (stage: 'composing' | 'proving') => {
    let steps = done
    return () => context.progress.advance(stage, ++steps)
  }
  const start = await context.trees.of((window[0] as StepSpan).base)
  const idle = await Promise.all(window.map((span) => onStartTree(range, start, span)))
  const banIfIdle = ({ end }: StepSpan, index: number, tests: StepSpan['failToPass']) => {
    if (tests.length === 0) banned.set(end.id, { kind: 'its tests do not pass every time' })
    else if (tests.every(({ id }) => idle[index] && passes(idle[index], id)))
      banned.set(end.id, {
        kind: 'doing nothing passes it',
        detail: 'its tests pass on the start tree, so it only undoes a change made since',
      })
  }
  for (const [index, span] of window.entries())
    banIfIdle(
      span,
      index,
      span.failToPass.filter(({ id }) => !unreliable.has(id)),
    )
  if (count() > known) return undefined

  const steps = await buildSteps(range, window, unreliable, counter('composing'))
  for (const [index, { span, own, request }] of steps.entries()) {
    banIfIdle(span, index, own)
    if (request === fallbackRequest)
      banned.set(span.end.id, { kind: 'nothing says what it is for', detail: 'give a --writer' })
  }
  if (count() > known) return undefined

  await writeDraft(range, steps, repository)
  for (const [index, { reference, nothing }] of (await proveChain(range, steps, counter('proving'))).entries()) {
    const { id, span, required, own } = steps[index] as MinedStep
    const failed = reference.failures.filter(({ test }) => required.has(test))
    const [first] = reference.failures
    // A few tests that passed while mining and fail now are flaky. More than that is something else.
    if (first && (failed.length === 0 || failed.length > Math.max(3, required.size / 10)))
      banned.set(span.end.id, {
        kind: 'the grader fails its reference',
        detail: clip(oneLine(`${first.test} ${first.message}`), 300),
      })
    else
      for (const test of [...failed.map((each) => each.test), ...reference.flaky])
        unreliable.set(test, 'it does not pass on the reference every time')
    const failsIdle = nothing.failures.some(({ step, test }) => step === id && own.some((entry) => entry.id === test))
    if (!first && !failsIdle)
      banned.set(span.end.id, {
        kind: 'its tests do not fail every time beforehand',
        detail: 'the grader passed them with no work done',
      })
  }
  return count() > known ? undefined : steps
}
