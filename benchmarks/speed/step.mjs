import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { makeRepository, planOf, runPlan, sources } from './projects.mjs'
import { median, ratio, sideBySide, timed } from './timing.mjs'

const beside = (name) => fileURLToPath(new URL(name, import.meta.url))
const agent = 'for n in 1 2 3; do echo "$TIEOFF_STEP" >> src/$n/1.txt; done'
const [short, long] = [20, 60]

/** A step's cost is what forty more steps add to a chain, so that starting a run is counted apart. */
export function step({ scratch, inspect }) {
  const [ours, theirs] = [0, 1].map(() => makeRepository(scratch, sources(2000)))
  const chains = {
    tieoff: (steps) =>
      runPlan(
        ours,
        planOf(steps, () => '`true`'),
        agent,
      ),
    bare: (steps) =>
      timed([beside('bare-step.sh'), theirs, mkdtempSync(join(scratch, 'bare-')), steps, agent, 'true']).ms,
  }
  const measurements = Object.entries(chains).flatMap(([name, chain]) =>
    [short, long].map((steps) => [`${name} ${steps}`, () => chain(steps)]),
  )
  const inspectSteps = []
  const underInspect = () => {
    const { ms, stdout } = timed([inspect, beside('inspect-chain.py'), theirs, short, agent, 'true'], { cwd: scratch })
    inspectSteps.push(Number(stdout))
    return ms
  }
  const ms = sideBySide(5, { ...Object.fromEntries(measurements), ...(inspect && { underInspect }) })
  const stepOf = (name) => (ms[`${name} ${long}`] - ms[`${name} ${short}`]) / (long - short)
  const rows = [ratio('a step against bare git and two sandboxes', stepOf('tieoff'), stepOf('bare'), 2)]
  if (!inspect) return rows
  return [
    ...rows,
    ratio('a step against Inspect AI', stepOf('tieoff'), median(inspectSteps), 1),
    ratio(`a chain of ${short} steps against Inspect AI`, ms[`tieoff ${short}`], ms.underInspect, 1),
  ]
}
