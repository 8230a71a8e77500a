import { fold } from '../../src/engine/fold.js'
import { nightScript } from './night.js'

export const result = (owner, command, before, after, more = {}) => ({
  owner,
  command,
  before,
  after,
  isChanged: before !== after,
  ...more,
})

export const asked = (step, command, options, more = {}) => ({
  id: `${step}-${command.slice(0, 4)}`,
  step,
  text: `What should ${command} give?`,
  command,
  today: '',
  options,
  ...more,
})

/** A night in which every step passes. Each is its outline, with the `results` and `problem` of its comparison. */
export function probedNight(steps, planPath = undefined) {
  const run = nightScript(steps.map(({ results, problem, verdict, ...step }) => ({ checks: [], ...step })))
  if (planPath) run.events[0].plan = planPath
  for (const [index, { results, problem, verdict }] of steps.entries()) {
    const step = String(index + 1)
    run.work(step, { verdict })
    const { base, tree } = fold(run.events).steps.get(step).work
    if (results) run.add({ type: 'compared', step, base, tree, results, problem })
    run.keep(step)
  }
  return run
}
