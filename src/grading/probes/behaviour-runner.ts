import { createSecretMask, type SecretMask } from '../../store/index.js'
import { clip, oneLine, someOf } from '../../support/index.js'
import { withOwnCheckouts } from '../../test-environment/index.js'
import type { CheckOutcome, CheckRunner } from '../checks/check-runner.js'
import { type ComparedInput, compareTrees } from './compare-trees.js'
import { nameOfDifference, replacesCommand } from './select-inputs.js'
import { showComparison } from './shown-comparison.js'

/** Both outcomes fit into what a repair's prompt shows of a failure. */
const longestShown = 550

/** Runs `keeps: behaviour`. It holds only for its own step's work, so in any other phase there is nothing to compare. */
export const behaviourRunner: CheckRunner = {
  async run(_check, { work, base, owner, tree, chain, secrets = [] }) {
    const step = chain.steps.find(({ id }) => id === owner)
    if (!step || !work || work.tree === base) return {}
    const probes = work.probes.filter(({ command }) => !replacesCommand(step, command))
    // The graded tree is in use, and has the sealed files.
    using environment = withOwnCheckouts(tree.environment)
    const results = await compareTrees(environment, probes, { base, tree: work.tree, limitMs: tree.limitMs })
    return judgeBehaviour(results, owner, createSecretMask(secrets), work.hasExaminerFailed)
  },
}

const failedBefore = ({ failed }: ComparedInput) => failed === 'before' || failed === 'both'
const isUsable = (result: ComparedInput) => !failedBefore(result) && (result.isChanged || !result.whyUnusable)
const commandsOf = (some: ComparedInput[]) =>
  someOf(
    some.map(({ command }) => command),
    3,
  )

/** Any difference fails the step. Where the probes show nothing of how the code behaved before, a person decides. */
export function judgeBehaviour(
  results: ComparedInput[],
  step: string,
  mask: SecretMask,
  hasExaminerFailed = false,
): CheckOutcome {
  const changed = results.filter(({ isChanged }) => isChanged)
  // Where nothing worked before and something does now, the earlier tree may not have run at all.
  const mayBeMended = !results.some(isUsable) && changed.some(({ failed }) => failed === 'before')
  // An examiner that has seen the work may call a helper that the refactor added, and no repair should take that out.
  const mayBeNew = (result: ComparedInput) => result.isAdded && result.owner === step && failedBefore(result)
  const doubtful = changed.filter((result) => mayBeMended || mayBeNew(result))
  const cases = changed
    .filter((result) => !doubtful.includes(result))
    .map((result) => ({ name: nameOfDifference(result.command), failure: describeDifference(result, mask) }))
  if (cases.length > 0) return { cases }

  const why = whyNothingIsShown(results, step, hasExaminerFailed)
  const differing = doubtful.length > 0 && commandsOf(doubtful)
  if (why) {
    const differences = differing ? ` These give something else now: ${differing}` : ''
    return {
      needsPerson: `Nothing shows that the step keeps behaviour, since ${why}. Check it yourself.${differences}`,
    }
  }
  if (!differing) return { cases }
  const needsPerson = `These probes failed before the work and give something else now. Confirm that they only use what the step added: ${differing}`
  return { cases, needsPerson }
}

/** Earlier steps' probes were written for other work, so they cannot stand in for the step's own. */
function whyNothingIsShown(results: ComparedInput[], step: string, hasExaminerFailed: boolean): string | undefined {
  const own = results.filter(({ owner }) => owner === step)
  if (own.length === 0 && hasExaminerFailed) return 'the examiner gave it no probe'
  if (results.length === 0) return 'it has no probe to run'
  const deciding = own.length > 0 ? own : results
  return deciding.some(isUsable) ? undefined : 'each probe is unsteady, or failed before the work'
}

function describeDifference(result: ComparedInput, mask: SecretMask): string {
  const { before, after } = showComparison(result, mask, longestShown)
  const indented = (outcome: string) => (outcome || '(no output)').replaceAll('\n', '\n        ')
  // The case's name has lost the line breaks and repeated spaces, on which the outcome may depend.
  const { command } = result
  const input = oneLine(command) === command ? '' : `input:  ${indented(clip(mask(command), 300))}\n`
  return `must give what it gave before this step\n${input}before: ${indented(before)}\nafter:  ${indented(after)}`
}
