import { suiteOwner, type Verdict } from '../../store/index.js'
import { plainText } from '../../support/index.js'
import type { StepState } from '../state.js'

const longestMessage = 1500

const codeBlock = /^ *(```|~~~).*?(^ *\1 *$|$(?!\n))/gms
const logLines = [
  /^\s*([$>+✓✔✗✘✕×ℹ▶⎿●] |@@ |diff --git |[-=_*]{3,})/,
  /^\s*((not )?ok \d*\s|PASS|FAIL|ERROR|WARN|INFO|DEBUG|npm (warn|notice|err)|TAP version|# (tests|suites|pass|fail|Subtest))/,
  /^\s*(\[?\d{2,4}[-:/]\d\d[-:/]\d\d|\[[\w ./-]+\](?!\()|[{}[\]],?$|\{")/,
  /^\s*(at .*:\d+|File ".*", line \d+|Traceback )/,
  /^\s*((Tests?|Test Files|Test Suites|Duration|Time):? +\d|\d+ (passed|passing|failed|failing)\b|(added|audited|found|collected) \d+ )/,
  /\[ *\d+%\]$|\.\.\. ok$/,
]

/** What the agent said of the work as a whole. A repair speaks only of its own fix. */
export function findClosingMessage(step: StepState): string {
  const isRepair = (sequence: number) => (verdictsBefore(step, sequence).at(-1)?.failures.length ?? 0) > 0
  const round = step.rounds.findLast(({ sequence, question }) => question === undefined && !isRepair(sequence))
  return round?.ending === 'finished' && !mayQuoteSealedCheck(step, round.sequence) ? withoutLogs(round.claim) : ''
}

/** Once the agent has been told of a sealed check's failure, it may quote that check in any message. */
export function mayQuoteSealedCheck(step: StepState, sequence: number): boolean {
  return verdictsBefore(step, sequence).some(({ failures }) => failures.some((failure) => failure.step !== suiteOwner))
}

function verdictsBefore({ gradings }: StepState, sequence: number): Verdict[] {
  return gradings.filter((grading) => grading.sequence < sequence).map(({ verdict }) => verdict)
}

/** The prose of a message, in whole paragraphs. A long one keeps its end, where a command's summary follows its logs. */
export function withoutLogs(message: string): string {
  const paragraphs = plainText(message)
    .replace(codeBlock, '')
    .split(/\n\s*\n/)
    .map((paragraph) => proseLinesOf(paragraph).join('\n').trim())
    .filter((paragraph) => paragraph !== '' && paragraph.length <= longestMessage)
  while (paragraphs.join('\n\n').length > longestMessage) paragraphs.shift()
  const prose = paragraphs.join('\n\n')
  // "Done." tells nobody anything.
  return prose.length > 12 ? prose : ''
}

/** In a log, only whole sentences count as prose. */
function proseLinesOf(paragraph: string): string[] {
  const lines = paragraph.split('\n').map((line) => line.trimEnd())
  const others = lines.filter((line) => !logLines.some((pattern) => pattern.test(line)))
  const isLog = others.length * 2 <= lines.length
  return isLog ? others.filter((line) => /^\p{Lu}.* .*[.!]$/u.test(line)) : others
}
