import type { Agent } from '../../agents/index.js'
import { type Attempt, applyReference, stateOfStep } from '../../engine/index.js'

/** Does a step's work from outside the sandbox. */
type Play = (attempt: Attempt, step: string) => Promise<{ claim: string; isSolved?: boolean }>

const oracle: Play = async (attempt, step) => {
  if (stateOfStep(attempt.recorder.state, step).work) return { claim: 'The reference solution is in place already.' }
  if (attempt.scripts) return attempt.scripts.solve(step)
  const { workTree: workspace } = attempt.workspace
  await workspace.restore(await applyReference(attempt, step, await workspace.snapshot()))
  return { claim: 'Done: applied the reference solution.' }
}

const plays = new Map<string, Play>([
  ['oracle', oracle],
  ['nop', async () => ({ claim: 'Changed nothing.' })],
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
    async call({ step }) {
      const { claim, isSolved = true } = await play(attempt, step)
      return { kind: 'ended', claim, ending: isSolved ? 'finished' : 'crashed' }
    },
  }
}
