import { groupBy, someOf } from '../../../support/index.js'
import { type PreparedTree, type SuiteResults, testsWith } from '../../../test-environment/index.js'
import { findEnvironmentCause, type UserSide } from './causes.js'
import { readUserSide } from './user-side.js'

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
  return { cures: halt ? [...cures, '`tieoff run` halts for this, before it calls the agent.'] : cures, halt }
}

/**
 * A run halts for a whole file that lacks what the user has, and for a whole suite that the sandbox stops. Tests that
 * may be just as red in the checkout never halt it, since mending them may be the first request.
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
  const grave = stopped.filter(
    ({ file, certainty }) => isSuiteStopped || (certainty === 'shown' && !passingFiles.has(file)),
  )
  const message = [
    'Some tests cannot run here, so they would guard nothing. No agent was called.',
    ...describe(grave).map((line) => `  ${line}`),
    'Mend that, and start again with `tieoff run`. To go on without those tests, run `tieoff resume`.',
  ].join('\n')
  return { cures: describe(explained), ...(grave.length > 0 && { halt: { message } }) }
}
