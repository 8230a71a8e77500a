import { z } from 'zod'
import { readPathKind } from '../../files.js'
import { span } from '../../markdown/code-spans.js'
import { bareWords, normaliseTyped } from '../../markdown/typed-text.js'
import { type CheckKind, refuseExport } from '../check-kind.js'
import { arrow } from './command.js'
import { describeUnsealedPath } from './tests.js'

const schema = z.object({ kind: z.literal('person'), task: z.string() })

/** A task for a person, which is any item that no other kind can read. */
export const personKind: CheckKind<z.infer<typeof schema>> = {
  schema,
  resolve(check, { root, report }) {
    const isPath = /\w/.test(check.task) && readPathKind(root, check.task)
    if (isPath) report.warn(describeUnsealedPath(check.task, 'a task for a person'))
    return { check }
  },
  write: ({ task }) => task,
  judgedBy: 'person',
  isRerunToVerify: false,
  isCacheable: true,
  findExportProblem: refuseExport,
}

const programs =
  'node|npm|npx|pnpm|yarn|bun|deno|python3?|pytest|uv|tox|nox|jest|vitest|mocha|mvn|gradlew?|rake|rspec|bundle exec|bash|sh|curl|grep'
const bareCommand = new RegExp(
  `^(?:[Rr]un |\\$ )?(?:(?:${programs})(?: |$)|(?:go|cargo|make|dotnet) (?:test|run|check|build)\\b|\\./)`,
)
const existingTests =
  /^(?=.* )(all |the |existing |current )*(tests?|(test )?suite)( (still |must |should )?(pass(es)?|green))?\.?$/i
const fileName = /(^|[\s([])(?!https?:)[\w.-]+[/\\][\w./\\-]*\.[a-z]+\b|[._](test|spec)\.\w+|\btest_\w+\.py/i
const commandInProse = new RegExp(
  `^((run|keeps|\\w+:) )?${span}|${span} ${arrow}|${span} (pass|exit|succeed|print)`,
  'iu',
)

/** What to change in prose that was probably meant to be run. */
export function adviseOnProse(prose: string, hasLabel: boolean): string | undefined {
  const text = normaliseTyped(prose)
  if (new RegExp(`^${span} ?${arrow}`, 'u').test(text))
    return 'To compare output, write `command` → `text` with both in code spans, and start a script with ./.'
  if (new RegExp(`${span}[,;]? ?(and )?${span}`).test(text)) return 'To run several checks, put <br> between them.'
  if (existingTests.test(text)) return 'Name the test files, or write - to rely on the existing tests alone.'
  if (bareCommand.test(text) || /`|<code>/.test(text)) return 'To run a command, put it alone in a code span.'
  const namesBaseline = /^baseline \S+$/i.test(bareWords(text))
  if (hasLabel || commandInProse.test(text.replace(/^\*+/, '')) || fileName.test(text) || namesBaseline)
    return 'To have it run, leave only the path, the `command` or "baseline: NAME" in the item.'
  return undefined
}
