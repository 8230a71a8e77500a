import { groupBy, someOf } from '../../../support/index.js'
import { type PreparedTree, type SuiteResults, testsWith } from '../../../test-environment/index.js'
import { findEnvironmentCause, type UserSide } from './causes.js'
import { readUserSide } from './user-side.js'

/** The share of the test files whose loss halts a run. */
const haltingShare = 1 / 4

export interface RedTestsExplained {
  /** A line for each cause that lies in the tests' surroundings, with its cure. */
  cures: string[]
  /** Why no agent should be paid yet. */
  halt?: { message: string }
}

/** Call it while the tree is as the suite left it. */
export async function explainRedTests(prepared: PreparedTree, results: SuiteResults): Promise<RedTestsExplained> {
  const red = [
    ...results.problems.map(({ file = '', message, details }) => ({ file, message: details ?? message })),
    ...testsWith(results, 'failed').map(({ file, message = '' }) => ({ file, message })),
  ]
  if (red.length === 0) return { cures: [] }
  const passing = new Set(testsWith(results, 'passed', 'flaky').map(({ file }) => file))
  const { cures, halt } = judgeRedTests(red, passing, await readUserSide(prepared.environment, prepared.folder))
  return { cures: halt ? [...cures, 'A new run halts once for this, before it calls the agent.'] : cures, halt }
}

/**
 * A run halts where much of the suite lacks what the user has, or the sandbox stops all of it. A few such files are not
 * worth a night's work. Tests that may be just as red in the checkout never halt it: mending them may be the first request.
 */
export function judgeRedTests(
  red: { file: string; message: string }[],
  passingFiles: Set<string>,
  user: UserSide,
): RedTestsExplained {
  const explained = red.flatMap(({ file, message }) => {
    const cause = findEnvironmentCause(message, user)
    return cause ? [{ file, ...cause }] : []
  })
  const describe = (failures: typeof explained) =>
    [...groupBy(failures, ({ text }) => text)].map(
      ([text, alike]) => `${someOf([...new Set(alike.map(({ file }) => file || 'The suite'))], 3)}: ${text}`,
    )
  const stopped = explained.filter(({ certainty }) => certainty !== 'possible')
  const isSuiteStopped = passingFiles.size === 0 && stopped.length > red.length / 2
  const lost = stopped.filter(({ file, certainty }) => certainty === 'shown' && !passingFiles.has(file))
  const lostFiles = new Set(lost.map(({ file }) => file))
  // A failure with no file is that of a whole suite.
  const isMuchLost = lostFiles.has('') || lostFiles.size >= haltingShare * (lostFiles.size + passingFiles.size)
  const grave = isSuiteStopped ? stopped : isMuchLost ? lost : []
  const message = [
    'Some tests cannot run here, so they would guard nothing. No agent was called.',
    ...describe(grave).map((line) => `  ${line}`),
    'Mend that and run `tieoff resume`. It tries them again, and goes on without those that are still red.',
  ].join('\n')
  return { cures: describe(explained), ...(grave.length > 0 && { halt: { message } }) }
}
