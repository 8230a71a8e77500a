import { isExampleCheck, namesCommand, type Step, withoutRetiredExamples } from '../../plan/index.js'
import type { ProbeComparison } from '../../store/index.js'
import { oneLine } from '../../support/index.js'

/** A probe, or the input of an open question, with the step that it was written for. */
export interface OwnedInput extends Pick<ProbeComparison, 'command' | 'expects' | 'owner' | 'questionId'> {
  /** Set when the examiner wrote it after seeing its step's work. */
  isAdded?: boolean
}

/** The first input for each command, without those that an example in force decides. `steps` are in the plan's order. */
export function selectInputs(inputs: OwnedInput[], steps: Step[]): OwnedInput[] {
  const examples = steps.flatMap((step, index) => {
    const later = steps.slice(index + 1)
    const isReplaced = later.some(({ replaces }) => replaces.steps.includes(step.id))
    return isReplaced ? [] : withoutRetiredExamples(step, later).checks.filter(isExampleCheck)
  })
  const seen = new Set(examples.map(({ command }) => command.trim()))
  return inputs.filter(({ command }) => !seen.has(command.trim()) && seen.add(command.trim()))
}

/** What a difference under `keeps: behaviour` is called among a verdict's failures. */
export const nameOfDifference = (command: string): string => `keeps: behaviour > ${oneLine(command)}`

/** Whether a step's `Replaces` names a probe, by its command or as its failure was called. */
export function replacesCommand({ replaces }: Pick<Step, 'replaces'>, command: string): boolean {
  return replaces.patterns.some((pattern) => namesCommand(pattern, command) || pattern === nameOfDifference(command))
}
