import { isUtf8 } from 'node:buffer'
import { type ExaminerCall, withConversation } from '../../examiner/index.js'
import type { GradingContext } from '../../grading/index.js'
import { readCheckCell, type Step } from '../../plan/index.js'
import { findSuites, projectSurfaces } from '../../runners/index.js'
import { changedPaths, type Files, isLink } from '../../store/index.js'
import { TestSurface, viewTree } from '../../test-environment/index.js'
import type { DraftedCheck } from './proposals.js'

export interface DiscardedCheck {
  step: string
  check: string
  reason: string
}

function buildPrompt(request: string): string {
  return `Someone else will carry out the request below in this project. Do not carry it out.
Write the checks that will show whether they did it right.

<request>
${request}
</request>

Give checks of either kind, or both:
- Tests, in new files that the project's test runner can run. Name each file after the behaviour that it tests. Changes to existing files are thrown away.
- Examples, in your last message, one on a line, as: \`shell command\` → \`all that it prints\`

Each check must fail now and pass once the request is met. Rely only on names and behaviour that the request or the code
already gives, so that any correct solution passes. Checks run at the top of the project, with no network.
`
}

/** Has an agent that sees only the request and the start tree think of checks. */
export function askForChecks(
  context: GradingContext,
  call: ExaminerCall,
  step: Step,
): Promise<{ checks: DraftedCheck[]; discarded: DiscardedCheck[] }> {
  return withConversation(call, async ({ workspace, say }) => {
    const { claim } = await say(buildPrompt(step.request))
    const files = await context.runtime.store.files(await workspace.workTree.snapshot())
    const { tests, discarded } = await readTests(context, step, files)
    return { checks: [...tests, ...parseExamples(claim)], discarded }
  })
}

function parseExamples(message: string): DraftedCheck[] {
  const silent = { error: () => {}, warn: () => {} }
  const items = [...new Set(message.split('\n').map((line) => line.trim()))].flatMap((line) =>
    readCheckCell(line, silent),
  )
  return items.flatMap((item) =>
    item.kind === 'command' && item.prints ? { kind: 'command', command: item.command, prints: item.prints } : [],
  )
}

async function readTests(context: GradingContext, step: Step, after: Files) {
  const { store } = context.runtime
  const before = context.startFiles
  const changed = changedPaths(before, after)
  const added = changed.filter((path) => !before.has(path))
  const suites = await findSuites(viewTree(store, after), context.settings.suite, added)
  const surface = new TestSurface(projectSurfaces(suites), store)
  const isTest = (path: string) => suites.some((suite) => suite.canRun(path) && suite.isTestFile(path))
  const discarded: DiscardedCheck[] = []
  const texts: [string, string][] = []
  for (const path of changed) {
    const entry = after.get(path)
    const bytes = entry && !isLink(entry) ? await store.read(entry) : undefined
    const reason =
      (before.has(path) && 'a draft may only add files') ||
      (surface.isSetting(path) && 'it would change how every test runs') ||
      (!isTest(path) && !surface.has(path) && 'it is neither a test that a runner here knows, nor a helper of one') ||
      (!(bytes && isUtf8(bytes)) && 'it is not a text file')
    if (reason) discarded.push({ step: step.id, check: path, reason })
    else texts.push([path, String(bytes)])
  }
  const helpers = texts.filter(([path]) => !isTest(path))
  const tests = texts
    .filter(([path]) => isTest(path))
    .map(
      ([path, text]): DraftedCheck => ({ kind: 'tests', path, files: Object.fromEntries([[path, text], ...helpers]) }),
    )
  return { tests, discarded }
}
