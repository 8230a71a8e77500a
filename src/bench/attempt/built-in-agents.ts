import type { Agent } from '../../agents/index.js'
import { type Attempt, applyReference, stateOfStep } from '../../engine/index.js'

/** Does a step's work from outside the sandbox. */
type Solver = (attempt: Attempt, step: string) => Promise<{ claim: string; isSolved?: boolean }>

const oracle: Solver = async (attempt, step) => {
  if (stateOfStep(attempt.recorder.state, step).work) return { claim: 'The reference solution is in place already.' }
  if (attempt.scripts) return attempt.scripts.solve(step)
  const { workTree } = attempt.workspace
  await workTree.restore(await applyReference(attempt, step, await workTree.snapshot()))
  return { claim: 'Done: applied the reference solution.' }
}

const solvers = new Map<string, Solver>([
  ['oracle', oracle],
  ['nop', async () => ({ claim: 'Changed nothing.' })],
])

export function isBuiltIn(name: string | undefined): boolean {
  return solvers.has(name ?? '')
}

/** `oracle` and `nop` mark the two ends of the scale: a sound chain gives one everything and the other nothing. */
export function builtInAgent(name: string, attempt: Attempt): Agent {
  const solve = solvers.get(name) as Solver
  return {
    name,
    resumes: false,
    isOpaque: true,
    state: [],
    async call({ step }) {
      const { claim, isSolved = true } = await solve(attempt, step)
      return { kind: 'ended', claim, ending: isSolved ? 'finished' : 'crashed' }
    },
  }
}
