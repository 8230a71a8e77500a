import { withoutStackTraces } from '../../masks/index.js'
import { type Expression, parseExpression } from '../expressions/expression.js'
import { structuredLines } from '../json-structure.js'
import { errorOf, type InputResult, mergesStreams, splitExitLine, tidy } from '../outcome.js'
import { countFloats, isUnquotedString, respellValue } from './literals.js'
import { fitsTemplate, maskPattern, withSampleValues } from './template.js'

/** Whether a result is the outcome that a person chose. A mask such as `<uuid>` stands for any value of its type. */
export function matchesOutcome(expected: string, result: InputResult): boolean {
  const { command, exitCode, trouble } = result
  if (trouble || exitCode === undefined) return false
  const outcome = tidy(result.unmasked ?? result.outcome)
  const wanted = splitExitLine(tidy(expected))
  if (exitCode === 0) {
    if (wanted.code || isSilencedCrash(outcome, result)) return false
    const expression = parseExpression(command)
    return expression ? matchesExpression(expression, wanted.text, outcome) : matchesText(wanted.text, outcome)
  }
  const { text } = splitExitLine(outcome)
  return endingsOf(text, exitCode, command).some((ending) => {
    if (!matchesText(wanted.text, ending.text)) return false
    return wanted.code === undefined ? isErrorMessage(text, result) : wanted.code === ending.code
  })
}

/** The same for an outcome that is only text, such as a stored one or an option, and may have masks of its own. */
export function matchesMaskedOutcome(expected: string, command: string, outcome: string): boolean {
  const exitCode = splitExitLine(tidy(outcome)).code ?? 0
  return matchesOutcome(expected, { command, outcome: withSampleValues(outcome), exitCode, stderr: '' })
}

/** An option that reads like an error would also match as one. Beside an option that fails, it means that the input succeeds. */
export function withSuccessStated(option: string, command: string, options: string[]): string {
  const failures = options.map(splitExitLine).filter(({ code }) => code)
  if (failures.length === 0 || splitExitLine(option).code !== undefined) return option
  const mayMatchFailure =
    failures.some(({ text }) => text && text === option) || matchesMaskedOutcome(option, command, `${option}\n(exit 1)`)
  return mayMatchFailure ? `${option}\n(exit 0)` : option
}

const neverStarted = /^\S*sh: .*: (command )?not found$|^# \S+\n\S+\.go:\d+|^error: could not compile |^SyntaxError: /m

/** A pipe hides the exit code of all but its last program, and `wc -l` or `grep` finds nothing in the output of a crash. */
export function isSilencedCrash(outcome: string, { command, stderr }: InputResult): boolean {
  if (!/^0?$/.test(outcome) || !/(?<!\|)\|(?!\|)/.test(command) || parseExpression(command)) return false
  return tidy(withoutStackTraces(stderr)) !== tidy(stderr) || neverStarted.test(stderr)
}

/** `go run` always exits with 1, and names the program's own code in a line of its own. */
function endingsOf(text: string, code: number, command: string): { text: string; code: number }[] {
  const status = /\bgo +run\b/.test(command) ? /(?:^|\n)exit status (\d+)$/.exec(text) : null
  return [{ text, code }, ...(status ? [{ text: text.slice(0, status.index), code: Number(status[1]) }] : [])]
}

const errorWords =
  /\w(Error|Exception)\b|(?<!\b(?:no|0) )\b(error|fatal|panic|usage|invalid|cannot|can't|could not|failed|unknown|not found|no such|denied|must)\b(?!"?: ?(?:null|false|0|""))/i

/** A right value that is followed by a failure is no error message. */
function isErrorMessage(text: string, { command, stderr }: InputResult): boolean {
  if (!/\p{L}/u.test(text)) return false
  if (text === errorOf(stderr) || errorWords.test(text)) return true
  const own = text.replace(/(^|\n)exit status \d+$/, '')
  return mergesStreams(command) && !/^[[{]/.test(own) && /\p{L}\S* +\S*\p{L}/u.test(own)
}

const endsInPrint = /(?:^|[;\n])\s*(?:print|console\.log)\(.*\);?$/

/** What an expression prints is text, and only its value, on the last line, may be spelt in another way. */
function matchesExpression({ language, source }: Expression, expected: string, actual: string): boolean {
  if (fitsTemplate(expected, actual)) return true
  const [printed, value] = splitLastLine(actual)
  if (endsInPrint.test(source) && /^(None|undefined)$/.test(value) && matchesText(expected, printed)) return true
  if (printed === '') return matchesValue(language, expected, value)
  const wanted = splitLastLine(expected)
  return matchesText(wanted[0], printed) && matchesValue(language, wanted[1], value)
}

function splitLastLine(text: string): [string, string] {
  const end = text.lastIndexOf('\n')
  return [text.slice(0, Math.max(end, 0)).trimEnd(), text.slice(end + 1)]
}

function matchesValue(language: Expression['language'], expected: string, actual: string): boolean {
  if (language === 'python' && !expected.includes('<number>') && countFloats(expected) !== countFloats(actual))
    return false
  const value = respellValue(actual, language)
  if (isUnquotedString(expected) && fitsTemplate(JSON.stringify(expected), value)) return true
  return matchesText(respellValue(expected, language), value)
}

function matchesText(expected: string, actual: string): boolean {
  return fitsTemplate(expected, actual) || fitsTemplate(structureOf(expected), structuredLines(actual).join('\n'))
}

const stringOrMask = new RegExp(`"(?:[^"\\\\\\n]|\\\\.)*"|${maskPattern.source}`, 'g')

/** A mask that stands for a number has no quotes, and needs some for as long as the text is read as JSON. */
function structureOf(expected: string): string {
  const quoted = expected.replace(stringOrMask, (found, type) => (type ? `"\uE000${found}"` : found))
  return structuredLines(quoted)
    .join('\n')
    .replace(/"\uE000(<[a-z ]+>)"/g, '$1')
}
