import type { ProbeComparison } from '../../store/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import { type InputRuns, type LearntOutcome, learnOutcome } from '../learn-outcome.js'
import { looseTypes } from '../match/template.js'
import { repeatRuns } from '../observe-inputs.js'
import { toResult } from '../outcome.js'
import { runEachOnce } from '../run/run-inputs.js'
import { isChanged } from './is-changed.js'

export type InputComparison = Omit<ProbeComparison, 'owner' | 'expects' | 'questionId'>

/**
 * A tree that is prepared only if an input has to run on it, and again after the other tree has had the checkout.
 * Results are remembered under `key` for as long as the process lasts, so it must change with the plan's settings too.
 */
export interface TreeToCompare {
  key: string
  prepare(): Promise<PreparedTree>
}

/** What each input gives on one tree. */
type Outcomes = Map<string, LearntOutcome>

const remembered = new Map<string, Outcomes>()
const mostTrees = 16

// A coin that is tossed five times on each tree looks like a change once in 512 comparisons.
const runsToConfirm = 5
const runsIfSometimesSame = 20

/** Runs inputs on two trees, and says for each, in order, whether the outcomes differ by more than noise. */
export async function compareInputs(
  commands: string[],
  before: TreeToCompare,
  after: TreeToCompare,
): Promise<InputComparison[]> {
  const [old, now] = [outcomesUnder(before.key), outcomesUnder(after.key)]
  const distinct = [...new Set(commands)]
  const sidesOf = (command: string) => [old.get(command), now.get(command)] as [LearntOutcome, LearntOutcome]
  const missingFrom = (outcomes: Outcomes) => distinct.filter((command) => !outcomes.has(command))

  const [newBefore, newAfter] = [missingFrom(old), missingFrom(now)]
  await runOn(before, old, newBefore, async (tree, inputs) => {
    await repeatRuns(tree, inputs)
    return inputs
  })
  try {
    await runOn(after, now, missingFrom(now), (tree, inputs) => repeatThoseThatDiffer(tree, inputs, old))
    const differing = [...new Set([...newBefore, ...newAfter])].filter((command) => isChanged(...sidesOf(command)))
    await runOn(before, old, differing, (tree, inputs) => confirm(tree, inputs, sidesOf))
  } catch (error) {
    // A difference that was never confirmed must not be remembered.
    for (const command of newAfter) now.delete(command)
    throw error
  }
  return commands.map((command) => describe(command, ...sidesOf(command)))
}

function outcomesUnder(key: string): Outcomes {
  const outcomes = remembered.get(key) ?? new Map()
  remembered.delete(key)
  remembered.set(key, outcomes)
  for (const oldest of [...remembered.keys()].slice(0, -mostTrees)) remembered.delete(oldest)
  return outcomes
}

/** Runs each command once on a side, lets `complete` add to those runs, and remembers what they have in common. */
async function runOn(
  side: TreeToCompare,
  outcomes: Outcomes,
  commands: string[],
  complete: (tree: PreparedTree, inputs: InputRuns[]) => Promise<InputRuns[]>,
): Promise<void> {
  if (commands.length === 0) return
  const since = Date.now()
  const tree = await side.prepare()
  const first = (await runEachOnce(tree, commands)).map((run): InputRuns => ({ runs: [run], since }))
  const inputs = await complete(tree, first)
  for (const input of inputs) outcomes.set(input.runs[0].command, learnOutcome(input))
}

/** An input that gives what it gave before keeps its earlier runs, and so needs no more. */
async function repeatThoseThatDiffer(tree: PreparedTree, inputs: InputRuns[], old: Outcomes): Promise<InputRuns[]> {
  const earlier = ({ runs }: InputRuns) => old.get(runs[0].command) as LearntOutcome
  const isAsBefore = (input: InputRuns) => {
    const { result, fits } = earlier(input)
    // Almost any value fits such a mask, so only more runs show whether it still varies.
    const isLoose = result.unmasked && looseTypes.some((type) => result.outcome.includes(`<${type}>`))
    return !result.trouble && !input.runs[0].trouble && !isLoose && fits(input.runs[0])
  }
  const differing = inputs.filter((input) => !isAsBefore(input))
  // A busy machine can make any input miss its time limit once.
  const late = differing.filter((input) => input.runs[0].trouble?.kind === 'hangs' && !earlier(input).result.trouble)
  const retried = await runEachOnce(
    tree,
    late.map(({ runs }) => runs[0].command),
  )
  for (const [index, run] of retried.entries()) late[index]?.runs.fill(run)
  await repeatRuns(tree, differing, () => runsToConfirm)
  return inputs.map((input) => {
    if (differing.includes(input)) return input
    const { runs, since } = earlier(input)
    return { runs: [input.runs[0], ...runs.slice(0, runsIfSometimesSame)], since }
  })
}

/** Runs the earlier tree again, newly built, since a value may follow the hour or the build and not the code. */
async function confirm(
  tree: PreparedTree,
  inputs: InputRuns[],
  sidesOf: (command: string) => [LearntOutcome, LearntOutcome],
): Promise<InputRuns[]> {
  const pooled = inputs.map((input): InputRuns => {
    const [{ runs, since, result }] = sidesOf(input.runs[0].command)
    const isLate = input.runs[0].trouble?.kind === 'hangs'
    if (result.exitCode === undefined || runs[0].isUnbuilt) return input
    return { runs: isLate ? [...runs] : [...runs, ...input.runs], since }
  })
  await repeatRuns(tree, pooled, ({ runs }) => {
    const [before, after] = sidesOf(runs[0].command)
    return after.runs.some(before.fits) ? runsIfSometimesSame : runsToConfirm
  })
  return pooled
}

function describe(command: string, before: LearntOutcome, after: LearntOutcome): InputComparison {
  const differs = isChanged(before, after)
  const [old, now] = [toResult(before.result), toResult(after.result)]
  // A time that has moved from an hour ahead to a day ahead has the same mask.
  const isHidden = differs && old.outcome === now.outcome
  const unlike = after.runs.find((run) => !before.fits(run)) ?? after.result
  const [failedBefore, failedAfter] = [old.exitCode !== 0, now.exitCode !== 0]
  const failed = failedBefore ? (failedAfter ? 'both' : 'before') : failedAfter ? 'after' : undefined
  const whyUnusable = after.runs[0].isUnbuilt ? 'did not run, because the tree does not build' : now.trouble?.message
  return {
    command,
    before: isHidden ? toResult(before.runs[0]).outcome : old.outcome,
    after: isHidden ? toResult(unlike).outcome : now.outcome,
    isChanged: differs,
    ...(failed && { failed }),
    ...(whyUnusable && { whyUnusable }),
  }
}
