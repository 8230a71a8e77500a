import { text } from 'node:stream/consumers'
import { onStop, stopInput } from '../../../hooks/index.js'
import type { Run } from '../../../run/index.js'
import { messageOf } from '../../../support/index.js'

/** What an agent's stop hook runs. It always exits 0, because agents take exit 2 as an order to go on, without end. */
export async function hookStop(): Promise<void> {
  const answer = async () => {
    const input = stopInput.parse(JSON.parse(await text(process.stdin)))
    // Inside `tieoff run` the gate is already there.
    return process.env.TIEOFF_STEP === undefined ? onStop(input, describeStepProbes) : {}
  }
  const output = await answer().catch((error) => ({
    systemMessage: `tieoff could not grade this, so the step is unverified: ${messageOf(error)}`,
  }))
  process.stdout.write(`${JSON.stringify(output)}\n`)
}

/** Most stops grade nothing, so the reports are loaded only here. */
async function describeStepProbes(run: Run, id: string): Promise<string> {
  const { describeProbes, summarizeMasked } = await import('../../../report/index.js')
  const step = summarizeMasked(run).steps.find((each) => each.id === id)
  return step ? describeProbes(step) : ''
}
