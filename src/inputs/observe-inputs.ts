import { setTimeout as sleep } from 'node:timers/promises'
import { overASecondMs } from '../masks/index.js'
import type { PreparedTree } from '../test-environment/index.js'
import { type InputRuns, learnOutcome } from './learn-outcome.js'
import { type InputResult, type InputRun, toResult } from './outcome.js'
import { runEachOnce } from './run/run-inputs.js'

const fewestRuns = 3
// A value that varied gets more runs, which tell noise from values that take turns.
const runsIfVarying = 5

/** Runs each input several times. What varies is masked in its outcome, as in `order <uuid> at <timestamp>`. */
export async function observeInputs(tree: PreparedTree, commands: string[]): Promise<InputResult[]> {
  const since = Date.now()
  const all = (await runEachOnce(tree, [...new Set(commands)])).map((run): InputRuns => ({ runs: [run], since }))
  await repeatRuns(tree, all)
  const results = new Map(all.map((each) => [each.runs[0].command, toResult(learnOutcome(each).result)]))
  return commands.flatMap((command) => results.get(command) ?? [])
}

/** Adds runs until each input has enough, over more than a second. One that hangs or does harm is not run again. */
export async function repeatRuns(
  tree: PreparedTree,
  all: InputRuns[],
  fewest: (input: InputRuns) => number = () => fewestRuns,
): Promise<void> {
  const wanted = (input: InputRuns) => {
    const { runs } = input
    if (runs.some(({ trouble, isUnbuilt }) => trouble || isUnbuilt)) return 0
    return Math.max(fewest(input), runs.some(({ outcome }) => outcome !== runs[0].outcome) ? runsIfVarying : 0)
  }
  for (;;) {
    const pending = all.filter((input) => input.runs.length < wanted(input))
    if (pending.length === 0) return
    const runIndex = Math.max(...pending.map(({ runs }) => runs.length))
    // Only a number can be a clock.
    const clocks = pending.filter(({ runs }) => runs.length === fewestRuns - 1 && /\d/.test(runs[0].outcome))
    const waitMs = Math.max(0, ...clocks.map(({ runs }) => runs[0].ended + overASecondMs - Date.now()))
    if (waitMs > 0) await sleep(waitMs)
    const commands = pending.map(({ runs }) => runs[0].command)
    const more = await runEachOnce(tree, commands, runIndex)
    for (const [index, { runs }] of pending.entries()) runs.push(more[index] as InputRun)
  }
}
