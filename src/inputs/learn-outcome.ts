import {
  compare,
  type Expectation,
  type ExpectedLine,
  learnExpectations,
  type Observation,
  showLine,
  UnsteadyOutput,
} from '../masks/index.js'
import { oneLine } from '../support/index.js'
import { parseExpression } from './expressions/expression.js'
import { structuredLines } from './json-structure.js'
import { fitsTemplate, maskPattern } from './match/template.js'
import type { InputResult, InputRun } from './outcome.js'

/** The runs of one input on one tree. `since` is when the work on that tree began. */
export interface InputRuns {
  runs: [InputRun, ...InputRun[]]
  since: number
}

/** What the runs of an input have in common. */
export interface LearntOutcome extends InputRuns {
  result: InputResult
  varies: boolean
  /** Whether another run gives this outcome, apart from noise. If it is unsteady, only one that was seen fits. */
  fits(run: InputRun): boolean
}

const printedLines = ({ outcome }: InputRun) => outcome.split('\n')
// A value that only looks like JSON may be Python's, where 1.0 is not 1.
const comparedLines = (run: InputRun) =>
  parseExpression(run.command) ? printedLines(run) : structuredLines(run.outcome)
const isSame = (a: InputRun, b: InputRun) => comparedLines(a).join('\n') === comparedLines(b).join('\n')

/** Masks what varies between the runs, or says why that cannot be done. */
export function learnOutcome({ runs, since }: InputRuns): LearntOutcome {
  const [first] = runs
  const varies = runs.some((run) => !isSame(run, first))
  const asSeen = { runs, since, varies, fits: (other: InputRun) => runs.some((run) => isSame(run, other)) }
  const troubled = runs.find(({ trouble, isUnbuilt }) => trouble || isUnbuilt)
  if (troubled) return { ...asSeen, result: troubled }
  try {
    if (runs.some(({ exitCode }) => exitCode !== first.exitCode)) throw new UnsteadyOutput('ends with different codes')
    const expectation = learn(runs, since, comparedLines)
    const fits = (run: InputRun) =>
      run.exitCode === first.exitCode && !compare([expectation], [observationOf(run, comparedLines)])[0]?.failure
    const outcome = maskContentLength(showMasked(varies ? runs : [first], since))
    const isDescribed =
      outcome === first.outcome ? !varies : runs.every((run) => !varies || fitsTemplate(outcome, run.outcome))
    if (!isDescribed || !runs.every(fits)) throw new UnsteadyOutput('varies in a way that no mask describes')
    const result = outcome === first.outcome ? first : { ...first, outcome, unmasked: first.outcome }
    return { runs, since, varies, fits, result }
  } catch (error) {
    if (!(error instanceof UnsteadyOutput)) throw error
    const message = `gives a different outcome from run to run (${oneLine(error.message.replace(/(?<!:)\n/g, ', then'))})`
    return { ...asSeen, result: { ...first, trouble: { kind: 'unsteady', message } } }
  }
}

function observationOf(run: InputRun, linesOf: typeof printedLines): Observation {
  return { name: '', began: run.began, ended: run.ended, parts: { output: { lines: linesOf(run) } } }
}

function learn(runs: InputRun[], since: number, linesOf: typeof printedLines): Expectation {
  const recordings = runs.map((run) => [observationOf(run, linesOf)])
  return learnExpectations(recordings, since)[0] ?? { name: '', parts: {} }
}

/** The outcome in the form in which it was printed. A date that the input itself names is no noise, even if it is today's. */
function showMasked(runs: InputRun[], since: number): string {
  const isGiven = (was: string) =>
    was.length > 4 && runs.every(({ command, outcome }) => command.includes(was) && outcome.includes(was))
  const show = (line: ExpectedLine) =>
    typeof line === 'string'
      ? line
      : showLine(
          line.map((piece) =>
            typeof piece === 'string' ? piece : isGiven(piece.was) ? piece.was : { ...piece, id: undefined },
          ),
        )
  return (learn(runs, since, printedLines).parts.output ?? []).map(show).join('\n')
}

/** The length of a body with a time or a token in it can be the same in every run by chance. */
function maskContentLength(outcome: string): string {
  const bodyStart = outcome.startsWith('HTTP/') ? outcome.indexOf('\n\n') : -1
  const hasMaskedBody = bodyStart !== -1 && outcome.slice(bodyStart).search(maskPattern) !== -1
  return hasMaskedBody ? outcome.replace(/^(content-length: )\d+$/im, '$1<number>') : outcome
}
