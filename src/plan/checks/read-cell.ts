import type { Check } from '../chain.js'
import { type MaskedText, maskCode, span, splitAtCommas, splitItems } from '../markdown/code-spans.js'
import {
  bareWords,
  normaliseTyped,
  plainSpaces,
  saysNone,
  warnOfSubstitutes,
  withoutEmphasis,
  withoutInvisible,
} from '../markdown/typed-text.js'
import type { LineReporter } from '../problems.js'
import { isSelfVerification } from './self-verification.js'
import { readPath, type WrittenPath } from './written-path.js'

/** A check as its cell has it. A path becomes a `tests` check once it has been looked up. */
export type WrittenCheck =
  Exclude<Check, { kind: 'tests' }> | ({ kind: 'path'; keeps: boolean; drafted?: true } & WrittenPath)

// Word turns --> and ==> into Wingdings characters, which paste as à and è or from the private use area.
const arrow = '(?:[-=]{1,3} ?(?:\\\\?>|&gt;)|&rarr;|[→⇒⟶⟹➔➜➝➞➙➡⇨⇾⮕⭢↦🡢🡪àè\uf0e0\uf0e8])'
const commandForm = new RegExp(`^[*_]*(${span})[*_]*(?: ?${arrow} ?[*_]*(${span})[*_]*)?$`, 'u')
const label = /^[*_]*(keeps?|drafted|baseline|qa)[*_]* ?[:：](?!:)(?:[*_]+(?=\s|\ufdd0|$))?\s*(.*)$/is
const programs =
  'node|npm|npx|pnpm|yarn|bun|deno|python3?|pytest|uv|tox|nox|jest|vitest|mocha|mvn|gradlew?|rake|rspec|bundle exec|bash|sh|curl|grep'
const bareCommand = new RegExp(
  `^(?:[Rr]un |\\$ )?(?:(?:${programs})(?: |$)|(?:go|cargo|make|dotnet) (?:test|run|check|build)\\b|\\./)`,
)

export function readCheckCell(cell: string, report: LineReporter): WrittenCheck[] {
  const masked = maskCode(cell)
  const items = splitItems(withoutEmphasis(withoutInvisible(masked.text).trim()))
  return items.flatMap((item) => readItem(withoutEmphasis(item.replace(/^\d+[.)] /, '')), masked, report))
}

function readItem(item: string, masked: MaskedText, report: LineReporter): WrittenCheck[] {
  const source = masked.source(item)
  if (!normaliseTyped(source) || saysNone(source)) return []
  const [, word = '', typed = item] = label.exec(item) ?? []
  const kind = word.toLowerCase()
  const rest = withoutEmphasis(typed.replace(/&nbsp;/g, ' ').trim())
  if (word && !rest) {
    report.error(`"${source}" is not a whole check. Say what it is after the colon.`)
    return []
  }
  if (kind === 'qa') return [{ kind, task: masked.source(rest) }]
  const ended = withoutEmphasis(rest.replace(/(?<![./])[.,;]$/, ''))
  const keeps = kind.startsWith('keep')
  const found = kind === 'baseline' ? readBaseline(ended, masked) : readRunnable(ended, keeps, masked, report)
  if (found) return kind === 'drafted' ? found.map((each) => ({ ...each, drafted: true })) : found
  if (isSelfVerification(source)) {
    report.error(
      `"${source}" leaves the check to the agent, and the agent's own tests or word cannot show that its work is right. Name a test file or a command that you wrote, or say what a person should try.`,
    )
    return []
  }
  const advice = adviceFor(rest, kind)
  if (advice) report.warn(`"${source}" is not run: the step will wait for a person. ${advice}`)
  return [{ kind: 'person', task: source }]
}

function readBaseline(text: string, masked: MaskedText): WrittenCheck[] | undefined {
  const name = masked.code(text)?.trim() ?? /^"?([^\s"\ufdd0]+)"?$/.exec(normaliseTyped(text))?.[1]
  return name ? [{ kind: 'baseline', name }] : undefined
}

function readRunnable(
  text: string,
  keeps: boolean,
  masked: MaskedText,
  report: LineReporter,
): WrittenCheck[] | undefined {
  const parts = splitAtCommas(text).map((part) => readPath(part, masked))
  const paths = parts.length > 0 && parts.every((path) => path !== undefined) ? parts : undefined
  if (paths) return paths.map((path) => ({ kind: 'path', ...path, keeps }))
  // A test's title may hold commas.
  const titled = parts.slice(1).every((path) => !path) && !text.includes('\ufdd0') ? readPath(text, masked) : undefined
  if (titled?.only) return [{ kind: 'path', ...titled, keeps }]

  const [, first = '', second] = commandForm.exec(normaliseTyped(text)) ?? []
  // A command that was copied from a terminal may have its prompt.
  const command = plainSpaces(masked.code(first) ?? '')
    .trim()
    .replace(/^\$ +/, '')
  if (!command || readPath(first, masked) || (/^[\w ]+['’]s /.test(command) && isSelfVerification(command)))
    return undefined
  warnOfSubstitutes(command, report)
  if (second !== undefined) {
    return [{ kind: 'command', command, prints: plainSpaces(masked.code(second) ?? '').trim(), keeps }]
  }
  if (/\s(→|->|=>)\s/.test(command.replace(/"[^"]*"|'[^']*'/g, ''))) {
    report.error(
      `The arrow in \`${command}\` is inside the code span, so nothing would be compared. Write \`command\` → \`text\`.`,
    )
  }
  return [{ kind: 'command', command, keeps }]
}

/** What to change in prose that was probably meant to be run. */
function adviceFor(prose: string, kind: string): string | undefined {
  const text = normaliseTyped(prose)
  if (kind === 'baseline') return 'To use a baseline, give its name alone.'
  if (new RegExp(`^${span} ?${arrow}`, 'u').test(text)) {
    return 'To compare output, write `command` → `text` with both in code spans, and start a script with ./.'
  }
  if (new RegExp(`${span}[,;]? ?(and )?${span}`).test(text)) return 'To run several checks, put <br> between them.'
  if (
    /^(?=.* )(all |the |existing |current )*(tests?|(test )?suite)( (still |must |should )?(pass(es)?|green))?\.?$/i.test(
      text,
    )
  ) {
    return 'Name the test files, or write - to rely on the existing tests alone.'
  }
  if (bareCommand.test(text) || /`|<code>/.test(text)) return 'To run a command, put it alone in a code span.'
  const namesFile = /(^|[\s([])(?!https?:)[\w.-]+[/\\][\w./\\-]*\.[a-z]+\b|[._](test|spec)\.\w+|\btest_\w+\.py/i
  const hasCode = new RegExp(`^((run|keeps|\\w+:) )?${span}|${span} ${arrow}|${span} (pass|exit|succeed|print)`, 'iu')
  if (
    kind ||
    hasCode.test(text.replace(/^\*+/, '')) ||
    namesFile.test(text) ||
    /^baseline \S+$/i.test(bareWords(text))
  ) {
    return 'To have it run, leave only the path, the `command` or "baseline: NAME" in the item.'
  }
  return undefined
}
