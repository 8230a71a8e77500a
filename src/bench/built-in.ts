import type { Agent } from '../agents/agent.js'
import type { Attempt } from '../engine/attempt.js'
import { applyReference } from '../engine/given-trees.js'
import { stateOfStep } from '../engine/state.js'

/** Does a step's work from outside the sandbox, and gives its claim. */
type Play = (attempt: Attempt, step: string) => Promise<string>

async function oracle(attempt: Attempt, step: string): Promise<string> {
  if (stateOfStep(attempt.recorder.state, step).work) return 'The reference solution is in place already.'
  const { workspace } = attempt.workplace
  await workspace.restore(await applyReference(attempt, step, await workspace.snapshot()))
  return 'Done: applied the reference solution.'
}

const plays = new Map<string, Play>([
  ['oracle', oracle],
  ['nop', async () => 'Changed nothing.'],
])

export function isBuiltIn(name: string | undefined): boolean {
  return plays.has(name ?? '')
}

/** `oracle` and `nop` mark the two ends of the scale: a sound chain gives one everything and the other nothing. */
export function builtInAgent(name: string, attempt: Attempt): Agent {
  const play = plays.get(name) as Play
  return {
    name,
    resumes: false,
    isOpaque: true,
    state: [],
    call: async ({ step }) => ({ kind: 'ended', claim: await play(attempt, step), ending: 'finished' }),
  }
}
