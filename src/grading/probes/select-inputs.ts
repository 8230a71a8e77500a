import type { Step } from '../../plan/index.js'
import type { Comparison } from '../../store/index.js'

/** A probe, or the input of an open question, with the step that it was written for. */
export interface OwnedInput extends Pick<Comparison, 'command' | 'expects' | 'owner' | 'questionId'> {
  /** Set when the examiner wrote it after seeing its step's work. */
  isAdded?: boolean
}

/** The first input for each command, without those that an answered example of `steps` decides. */
export function selectInputs(inputs: OwnedInput[], steps: Pick<Step, 'id' | 'answers' | 'replaces'>[]): OwnedInput[] {
  const seen = new Set<string>()
  for (const [index, { id, answers = [] }] of steps.entries()) {
    const later = steps.slice(index + 1)
    if (later.some(({ replaces }) => replaces.steps.includes(id))) continue
    for (const { command, outcomes } of answers)
      if (outcomes.length > 0 && !later.some((step) => replacesCommand(step, command))) seen.add(command.trim())
  }
  return inputs.filter(({ command }) => !seen.has(command.trim()) && seen.add(command.trim()))
}

/** What a difference under `keeps: behaviour` is called among a verdict's failures. */
export const nameOfDifference = (command: string): string => `keeps: behaviour > ${command}`

/** Whether a step's `Replaces` names this whole command. A `*` or a `>` is the shell's there, so nothing is a wildcard. */
export function replacesCommand({ replaces }: Pick<Step, 'replaces'>, command: string): boolean {
  // A cell holds one line, and a leading path in it has been respelt.
  const plain = (text: string) => text.trim().replace(/\s+/g, ' ').replace(/^\.\//, '')
  return replaces.patterns.some((pattern) => [command, nameOfDifference(command)].map(plain).includes(plain(pattern)))
}
