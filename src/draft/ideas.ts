import { isUtf8 } from 'node:buffer'
import type { Agent } from '../agents/agent.js'
import type { Step } from '../chain/chain.js'
import { readItems } from '../chain/check-items.js'
import { consult } from '../engine/consult.js'
import type { Grader } from '../grading/assignment.js'
import { projectOf } from '../grading/project.js'
import { TestSurface } from '../grading/surface.js'
import { findSuites } from '../runners/suites.js'
import { surfacesOf } from '../runners/usual-surface.js'
import { changedPaths, type Files, isLink } from '../store/files.js'
import type { Usage } from '../store/usage.js'
import type { Idea } from './proposal.js'

export interface Discarded {
  step: string
  check: string
  reason: string
}

const promptFor = ({
  request,
}: Step) => `Someone else will carry out the request below in this project. Do not carry it out.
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

/** Has an agent that sees only the request and the start tree think of checks. */
export async function gatherIdeas(grader: Grader, agent: Agent, step: Step, timeoutMs?: number) {
  const { host, start } = grader
  const before = await host.store.files(start.tree)
  const limits = timeoutMs === undefined ? {} : { timeoutMs }
  const question = { about: step.id, prompt: promptFor(step), files: before, ignores: start.ignores, limits }
  const { text, files, usage } = await consult(host, agent, question)
  const { tests, discarded } = await testsIn(grader, step, before, files)
  const found: { ideas: Idea[]; discarded: Discarded[]; usage: Usage } = {
    ideas: [...tests, ...examplesIn(text)],
    discarded,
    usage,
  }
  return found
}

function examplesIn(message: string): Idea[] {
  const silent = { error: () => {}, warn: () => {} }
  const items = [...new Set(message.split('\n').map((line) => line.trim()))].flatMap((line) => readItems(line, silent))
  return items.flatMap((item) =>
    item.kind === 'command' && item.prints ? { kind: 'command', command: item.command, prints: item.prints } : [],
  )
}

async function testsIn({ host: { store }, chain }: Grader, step: Step, before: Files, after: Files) {
  const changed = changedPaths(before, after)
  const added = changed.filter((path) => !before.has(path))
  const suites = await findSuites(projectOf(store, after), chain.settings.suite, added)
  const surface = new TestSurface(surfacesOf(suites), store)
  const isTest = (path: string) => suites.some((suite) => suite.canRun(path) && suite.isTestFile(path))
  const discarded: Discarded[] = []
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
    .map(([path, text]): Idea => ({ kind: 'tests', path, files: Object.fromEntries([[path, text], ...helpers]) }))
  return { tests, discarded }
}
