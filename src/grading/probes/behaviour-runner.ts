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
    return judgeBehaviour(results, owner, createSecretMask(secrets))
  },
}

/** Any difference fails the step. Where the probes show nothing of how the code behaved before, a person decides. */
export function judgeBehaviour(results: ComparedInput[], step: string, mask: SecretMask): CheckOutcome {
  const failedBefore = ({ failed }: ComparedInput) => failed === 'before' || failed === 'both'
  const isUsable = (result: ComparedInput) => !failedBefore(result) && (result.isChanged || !result.whyUnusable)
  const changed = results.filter(({ isChanged }) => isChanged)
  const commandsOf = (some: ComparedInput[]) =>
    someOf(
      some.map(({ command }) => command),
      3,
    )
  if (!results.some(isUsable)) {
    const why = results.length === 0 ? 'it has no probe to run' : 'each probe is unsteady, or failed before the work'
    const differences = changed.length > 0 ? ` These give something else now: ${commandsOf(changed)}` : ''
    return {
      needsPerson: `Nothing shows that the step keeps behaviour, since ${why}. Check it yourself.${differences}`,
    }
  }

  // An examiner that has seen the work may call a helper that the refactor added, and no repair should take that out.
  const mayBeNew = (result: ComparedInput) => result.isAdded && result.owner === step && failedBefore(result)
  const doubtful = changed.filter(mayBeNew)
  const cases = changed
    .filter((result) => !mayBeNew(result))
    .map((result) => ({ name: nameOfDifference(result.command), failure: describeDifference(result, mask) }))
  if (doubtful.length === 0) return { cases }
  const needsPerson = `These probes failed before the work and give something else now. Confirm that they only use what the step added: ${commandsOf(doubtful)}`
  return { cases, needsPerson }
}

function describeDifference(result: ComparedInput, mask: SecretMask): string {
  const { before, after } = showComparison(result, mask, longestShown)
  const indented = (outcome: string) => (outcome || '(no output)').replaceAll('\n', '\n        ')
  // The case's name has lost the line breaks and repeated spaces, on which the outcome may depend.
  const { command } = result
  const input = oneLine(command) === command ? '' : `input:  ${indented(clip(mask(command), 300))}\n`
  return `must give what it gave before this step\n${input}before: ${indented(before)}\nafter:  ${indented(after)}`
}
