import type { ServiceFailure } from '../../environment/index.js'
import { type Failure, suiteOwner } from '../../store/index.js'
import { CannotRunError } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import { composeTrees, readBaseLayers } from '../trees/grading-trees.js'
import { prepareForChecks } from '../trees/prepare.js'

export function failureOf({ name, message }: ServiceFailure): Failure {
  return { test: `service: ${name}`, step: suiteOwner, message }
}

/**
 * On a tree that no work is being judged in, a service is either up or not written yet. Anything else is an error:
 * checks that failed for want of it would seem to be mended by whatever came next.
 */
export function ensureServed(stage: PreparedTree, { base, kept }: Partial<GradeRequest> = {}): void {
  const last = kept?.at(-1)
  // A policy that carries on may keep a tree that has broken one.
  const inherited = last && last.tree === base ? last.verdict.failures.map(({ test }) => test) : []
  // An app whose build has failed has every reason not to start.
  const down = [...stage.downServices.values()].filter((each) => !stage.buildFailure || each.isDatabase)
  const broken = down.find((each) => !each.isUnwritten && !inherited.includes(failureOf(each).test))
  if (!broken) return
  const when = last ? 'on the last accepted tree' : 'before any step'
  throw new CannotRunError(`The service ${broken.name} does not start ${when}: it ${broken.message}`)
}

/** Sorts the services that are down on a snapshot's stage into those that it broke, and those that nobody has written. */
export async function blameOutages(grader: GradingContext, assignment: GradeRequest, stage: PreparedTree) {
  const down = [...stage.downServices.values()]
  if (down.length === 0) return { broken: [], unwritten: [] }
  const layout = await composeTrees(grader, await readBaseLayers(grader, assignment))
  const before = await prepareForChecks(grader, layout, assignment.startResults)
  await before.use(async () => {})
  ensureServed(before, assignment)
  const unwritten = down.filter(({ name, isUnwritten }) => isUnwritten && before.downServices.has(name))
  return { broken: down.filter((each) => !unwritten.includes(each)), unwritten }
}
