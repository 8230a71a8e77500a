import { chooseAgent } from '../../agents/index.js'
import type { CheckOutcome, CheckRunner } from '../../grading/index.js'
import type { Check } from '../../plan/index.js'
import { CannotRunError, clip, messageOf, oneLine } from '../../support/index.js'
import { createAppMask } from '../secrets.js'
import { playAll, readSavedState, replayCase } from './replays.js'
import { serveApp } from './served-app.js'
import { testStep } from './test-step.js'

type QaCheck = Extract<Check, { kind: 'qa' }>

export const qaRunner: CheckRunner<QaCheck> = {
  name: ({ task }) => `qa: ${clip(oneLine(task), 60)}`,

  async run({ task }, context): Promise<CheckOutcome> {
    const { phase, name } = context
    if (phase === 'preview' || phase === 'before') {
      requireTester(context.chain.settings.qa?.agent)
      // The step's base is tried later, with the replays that testing the work gives.
      return { failure: 'There is no work to test yet.' }
    }
    const { criteria, replays } = await readSavedState(context)
    const served = await serveApp(context)
    if (served.failure()) return { failure: served.failure() }

    const replayed = await playAll(context, served.app, replays)
    const outcome: CheckOutcome =
      phase === 'own'
        ? await testStep({ ...context, task, served, criteria, replayed })
        : { cases: replayed.map((saved) => replayCase(name, saved, saved.played)) }
    const mask = createAppMask(served.app)
    const cases = outcome.cases?.map((each) => ({
      ...each,
      name: mask(each.name),
      failure: each.failure && mask(each.failure),
    }))
    const failure = served.failure() ?? outcome.failure
    return { ...outcome, cases, failure: failure && mask(failure) }
  },
}

/** A tester that is misspelt or not installed would otherwise show only once the work has been paid for. */
function requireTester(name: string | undefined): void {
  try {
    if (name !== undefined) chooseAgent({ name, args: [] })
  } catch (error) {
    throw new CannotRunError(`"qa.agent" cannot be used. ${messageOf(error).replace('--agent-cmd', '"qa.agent-cmd"')}`)
  }
}
