import { type InputResult, isSilencedCrash, matchesOutcome, runInputs } from '../../inputs/index.js'
import { type Check, isExampleCheck } from '../../plan/index.js'
import { CannotRunError, clip, oneLine } from '../../support/index.js'
import type { CheckRunner } from './check-runner.js'

type ExampleCheck = Extract<Check, { kind: 'example' }>

/** The agent is shown only the start of a long failure, and must get both sides. */
const roomForOutcomes = 900

/**
 * A runner for one tree. It runs all the examples among `checks` when the first is wanted, so that their expressions share
 * a process. A missing program is an ordinary failure, since the step may be the one that brings it.
 */
export function createExampleRunner(checks: Check[]): CheckRunner<ExampleCheck> {
  const commands = [...new Set(checks.filter(isExampleCheck).map(({ command }) => command))]
  let results: InputResult[] | undefined
  return {
    async run(check, { tree }) {
      results ??= await runInputs(tree, commands)
      const result = results[commands.indexOf(check.command)]
      if (!result) throw new CannotRunError(`The example \`${oneLine(check.command)}\` gave no result.`)
      const isMet = check.outcomes.some((outcome) => matchesOutcome(outcome, result))
      return isMet ? {} : { failure: describeFailure(check, result) }
    },
  }
}

function describeFailure({ question, command, outcomes }: ExampleCheck, result: InputResult): string {
  const { outcome, stderr, trouble } = result
  const room = Math.floor(roomForOutcomes / (outcomes.length + 1))
  const start = Math.min(...outcomes.map((expected) => firstDifference(expected, outcome)))
  const show = (label: string, text: string) => {
    // Long outcomes may well start alike, and clipping their ends would hide the difference.
    const part = clip(start > room / 2 ? `…${text.slice(start - Math.floor(room / 4))}` : text, room)
    const shown = part.replace(/^(.*)\n(?=\(exit \d+\)$)/, '$1 ')
    return `${label}:${shown.includes('\n') ? `\n${shown.replace(/^/gm, '  ')}` : ` ${shown || '(no output)'}`}`
  }
  return [
    ...(question ? [`question: ${clip(oneLine(question), 200)}`] : []),
    `input: ${clip(command, 200)}`,
    ...outcomes.map((expected, index) => show(index === 0 ? 'expected' : 'or', expected)),
    trouble ? `actual: it ${trouble.message}` : show('actual', outcome),
    ...(isSilencedCrash(outcome, result) ? [`but a program in the pipe crashed:\n${stderr.trim().slice(-400)}`] : []),
  ].join('\n')
}

function firstDifference(a: string, b: string): number {
  let index = 0
  while (index < a.length && a[index] === b[index]) index++
  return index
}
