import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Lock, projectFolder, tryLock } from '../../store/index.js'
import { InputError, inputLimits, messageOf, replaceFile } from '../../support/index.js'
import { readPlanText } from '../read-plan.js'
import { addAnswer } from './add-answer.js'
import type { Answer } from './answer.js'

const longestWaitMs = 30_000

/**
 * Writes an answer into the plan, in place of the step's earlier one for the same command. No other byte changes. If the
 * plan would not read back with just that answer added, it is left as it was.
 */
export async function saveAnswer(root: string, planPath: string, step: string, answer: Answer): Promise<void> {
  const path = resolve(root, planPath)
  // This says what to do about a plan that is missing or cannot be read.
  await readPlanText(path)
  using _lock = await lockAnswers(root, path)
  const edited = addAnswer(readFileSync(path), step, answer, path, root)
  if (edited.length > inputLimits.typedBytes)
    throw new InputError(`${path} would be too large to read with this answer in it. Split it into several plans.`)
  try {
    replaceFile(path, edited)
  } catch (error) {
    throw new InputError(`Cannot write the answer to ${path}, which is unchanged: ${messageOf(error)}`)
  }
}

async function lockAnswers(root: string, path: string): Promise<Lock> {
  for (const deadline = Date.now() + longestWaitMs; Date.now() < deadline; ) {
    const lock = tryLock(join(projectFolder(root), 'answering'))
    if (lock) return lock
    // Two that try at once both lose, so they must not wait equally long.
    await sleep(10 + Math.random() * 90)
  }
  throw new InputError(`Another tieoff is still writing an answer to ${path}. Try again once it has ended.`)
}
