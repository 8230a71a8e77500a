import type { CheckOutcome, CheckRunner } from '../../grading/index.js'
import type { Check } from '../../plan/index.js'
import { clip, oneLine } from '../../support/index.js'
import { createAppMask } from '../secrets.js'
import { feedbackOn, playAll } from './replays.js'
import { readSavedState } from './saved-replays.js'
import { serveApp } from './served-app.js'
import { testStep } from './test-step.js'

type QaCheck = Extract<Check, { kind: 'qa' }>

const nameOf = ({ task }: QaCheck) => `qa: ${clip(oneLine(task), 60)}`

export const qaRunner: CheckRunner<QaCheck> = {
  name: nameOf,

  async run(check, _, stage, grader, occasion): Promise<CheckOutcome> {
    // The start tree is tried later, with the replays that the work gives.
    if (occasion.phase === 'preview' || occasion.phase === 'before') return { failure: 'There is no work to test yet.' }
    const name = nameOf(check)
    const sealed = await readSavedState(grader, occasion)
    const served = await serveApp(grader, stage)
    if (served.failure()) return { failure: served.failure() }
    const mask = (text: string) => createAppMask(served.app)(text)

    const played = await playAll(
      grader,
      served.app,
      sealed.replays.map(({ replay }) => replay),
    )
    const replayed = sealed.replays.map((kept, index) => ({
      ...kept,
      played: played[index] as (typeof played)[number],
    }))
    const outcome: CheckOutcome =
      occasion.phase === 'own'
        ? await testStep({
            name,
            task: check.task,
            grader,
            stage,
            occasion,
            served,
            criteria: sealed.criteria,
            replayed,
          })
        : {
            cases: replayed.map((one) => ({
              name: `${name} > ${one.name}`,
              failure: feedbackOn(one.replay, one.played),
            })),
          }
    const cases = outcome.cases?.map((one) => ({
      ...one,
      name: mask(one.name),
      failure: one.failure && mask(one.failure),
    }))
    const failure = served.failure() ?? outcome.failure
    return { ...outcome, cases, failure: failure && mask(failure) }
  },
}
