import { oneLine } from '../../support/index.js'
import type { Step } from '../chain.js'
import { isExampleCheck } from '../checks/check-kinds.js'
import { respellPattern } from '../steps/references.js'

/** Whether an item of `Replaces` is the command of one of a step's examples. A cell has only one line. */
export function namesExample(pattern: string, { checks }: Step): boolean {
  return checks.filter(isExampleCheck).some(({ command }) => namesCommand(pattern, command))
}

/** A `*` or a `>` is the shell's here, so the whole command must be written. */
export const namesCommand = (pattern: string, command: string): boolean =>
  oneLine(pattern) === respellPattern(oneLine(command))

/** A step without the examples that any of `later` names under `Replaces`, or has its own answer for. */
export function withoutRetiredExamples(step: Step, later: Step[]): Step {
  const isRetired = (command: string) =>
    later.some(
      ({ answers = [], replaces }) =>
        answers.some((answer) => answer.command === command) ||
        replaces.patterns.some((pattern) => namesCommand(pattern, command)),
    )
  return { ...step, checks: step.checks.filter((check) => !(isExampleCheck(check) && isRetired(check.command))) }
}
