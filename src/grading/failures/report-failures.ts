import type { ServiceFailure } from '../../environment/index.js'
import type { Step } from '../../plan/index.js'
import { type Failure, type Files, suiteOwner } from '../../store/index.js'
import { clip, escapeRegExp, oneLine, plainText } from '../../support/index.js'
import { type PreparedTree, readStoredText } from '../../test-environment/index.js'
import { outputWithoutStackTraces } from '../../test-results/index.js'
import { type CheckResult, hasFailed } from '../checks/run-checks.js'
import { failingOnBase, type GradeRequest, type Grading, type GradingContext, stepsInForce } from '../context.js'
import { sealedFilesInForce } from '../trees/grading-trees.js'

/** Failures as a verdict has them: each once, the step's own first, and with no line of a sealed file. */
export async function reportFailures(grading: Grading, failures: Failure[]): Promise<Failure[]> {
  if (failures.length === 0) return []
  const { step, startResults } = grading
  const sealed = sealedFilesInForce(grading, stepsInForce(grading, step), startResults.held)
  const scrub = await createScrubber(grading, sealed)
  const isInherited = inheritedMatcher(grading)
  const rank = ({ step: owner }: Failure) => (owner === step.id ? 0 : owner === suiteOwner ? 2 : 1)
  const distinct = new Map(failures.map((each) => [[each.test, each.step, each.message].join('\n'), each]))
  return [...distinct.values()]
    .sort((a, b) => rank(a) - rank(b))
    .map((failure, index) => ({
      test: failure.test,
      step: failure.step,
      message: scrub(failure.message, index),
      ...(isInherited(failure) && { inherited: true }),
    }))
}

/** Whether a failure was there before the step began. Its own checks are never excused so. */
export function inheritedMatcher(request: Pick<GradeRequest, 'step' | 'base' | 'kept'>): (failure: Failure) => boolean {
  const inherited = new Set(failingOnBase(request))
  const fileOf = (test: string) => test.split(/::| > /)[0] ?? ''
  return ({ test, step }) => step !== request.step.id && (inherited.has(test) || inherited.has(fileOf(test)))
}

export function suiteFailure(test: string, message: string): Failure {
  return { test, step: suiteOwner, message }
}

export function serviceFailure({ name, message }: ServiceFailure): Failure {
  return suiteFailure(`service: ${name}`, message)
}

export function buildFailures({ buildFailure, environment }: PreparedTree): Failure[] {
  return buildFailure ? [suiteFailure(`build: ${environment.settings.build}`, buildFailure)] : []
}

export function tamperingFailures({ tampered }: PreparedTree, step: Step): Failure[] {
  const message = 'was rewritten or removed while the checks ran. Nothing may change a test, its data or a sealed file.'
  return [...tampered].map((test) => ({ test, step: step.id, message }))
}

export function checkFailures(results: CheckResult[], step: Step): Failure[] {
  return results
    .flatMap(({ cases }) => cases.filter(hasFailed))
    .map(({ name, failure = '' }) => ({ test: name, step: step.id, message: failure }))
}

const code = /\.([cm]?[jt]sx?|py|go|rs|java|kts?|rb|php|cs|c|cc|cpp|h|swift|exs?|(ba|z)?sh|bats)$/
// Lines of plain data are left alone, since they are the expected values that feedback is meant to show.
const statement = /^(\/\/|\/\*|#|(import|from|def|assert|return|if|for|with|test|\[) )|^[^'"`]*([\w\])]\(|\s:?=\s)/
const shortest = 12
const knownByStart = 60
const fullMessages = 50

/** Takes the source of sealed files out of a failure's message. Only the first failures keep theirs in full. */
export async function createScrubber({ runtime }: Pick<GradingContext, 'runtime'>, sealed: Files) {
  const sources = [...sealed].filter(([path, entry]) => code.test(path) || entry.startsWith('100755'))
  const texts: string[] = []
  for (const [, entry] of sources) texts.push(await readStoredText(runtime.store, entry))
  let lines: string[] | undefined
  return (message: string, index = 0): string => {
    if (index >= fullMessages && message.length < 40) return message
    lines ??= [...new Set(texts.flatMap((text) => text.split('\n').map((line) => line.trim().replace(/[;,]$/, ''))))]
      .filter((line) => line.length >= shortest && statement.test(line))
      .sort((a, b) => b.length - a.length)
    if (index >= 20 * fullMessages) return 'failed'
    const scrubbed = lines.reduce(withoutLine, plainText(message))
    const bare = scrubbed.replace(/^[\s>|\d]*\[…\][;,]?\n?([\s|]*[~^]+\s*\n)?/gm, '')
    const told = texts.length > 0 ? outputWithoutStackTraces(bare) || bare : bare
    return index < fullMessages ? clip(told, 2200) : shortMessage(told)
  }
}

/** What is kept of a message when there are too many to keep whole. */
export function shortMessage(message: string): string {
  return clip(oneLine(message), 160)
}

/** A long line may have been cut short in the output, so its start is enough to know it by. */
function withoutLine(text: string, line: string): string {
  const start = line.slice(0, knownByStart)
  if (!text.includes(start)) return text
  return text.replaceAll(line, '[…]').replace(new RegExp(`${escapeRegExp(start)}.*…$`, 'gm'), '[…]')
}
