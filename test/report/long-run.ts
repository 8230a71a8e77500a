import { drawChains, playAttempt, policies } from '../../benchmarks/synthetic-attempts.mjs'

/** The events of a made-up run whose steps branch and join, and are repaired until they pass. */
export function longRun(steps) {
  const [chain] = drawChains({ repositories: 1, chainsEach: 1, steps, seed: 3 })
  for (const step of chain.steps) step.logOdds = 0
  const events = playAttempt({ chain, policy: { ...policies.gated, repairs: 9 }, seed: 5 })
  for (const [index, step] of events[1].outline.steps.entries()) {
    const parents = index % 7 === 3 ? [index - 2] : index % 7 === 4 ? [index - 1, index] : [index]
    step.buildsOn = parents.filter((parent) => parent > 0).map(String)
    step.checks = [{ kind: 'tests', name: `tests/test_${step.id}.py`, source: 'person' }]
  }
  return events
}

export const journalOf = (events) =>
  [{ type: 'journal', format: 1 }, ...events].map((line) => `${JSON.stringify(line)}\n`).join('')
