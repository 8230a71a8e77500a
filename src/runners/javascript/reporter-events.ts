import { join, posix } from 'node:path'
import { z } from 'zod'
import { type Exit, outputOf } from '../../sandbox/index.js'
import { clip, jsonAs, plainText } from '../../support/index.js'
import {
  type Report,
  type TestResult,
  testId,
  withCapturedOutput,
  withoutStackTrace,
} from '../../test-results/index.js'
import { withoutCanaries } from '../common/canary.js'
import { splitMarkedOutput } from '../common/marked-output.js'
import { hasFailure, normaliseOutput } from '../common/reports.js'
import type { ExecContext } from '../runner.js'

/** What the reporters in assets/runners/javascript write, one to a line. Files are absolute. */
const event = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['start', 'finish']), file: z.string() }),
  z.object({
    type: z.literal('test'),
    file: z.string(),
    titles: z.array(z.string()),
    outcome: z.enum(['passed', 'failed', 'skipped', 'flaky']),
    message: z.string().optional(),
    /** What a failed test printed, or the key that marks it in the runner's output. */
    output: z.string().optional(),
    outputKey: z.number().optional(),
  }),
  z.object({
    type: z.literal('problem'),
    file: z.string().optional(),
    message: z.string(),
    stderr: z.string().optional(),
  }),
  /** A canary is due from this file's process, or with no file from the run's. */
  z.object({ type: z.literal('planted'), file: z.string().optional() }),
  z.object({ type: z.enum(['end', 'empty']) }),
])

export type ReporterEvent = z.infer<typeof event>

interface Results extends Report {
  /** The files that the runner took up, whether or not they held a test. */
  files: Set<string>
}

const runnerInRequireStack = /\n- \/.*\/node_modules\/.*\.[cm]?js$|\n- \/.*\/bin\/_?mocha$/gm
const cutShort = 'The test process ended before this file finished. Did the code call process.exit() or crash?'

export function readEvents(
  text: string,
  marked: Exit,
  context: ExecContext,
  realRoot: string,
  canary: string,
): Results {
  const { exit, printedBy } = splitMarkedOutput(marked)
  const results: Results = { tests: [], problems: [], files: new Set() }
  const running = new Set<string>()
  const planted = new Set<string>()
  const canaries = new Set<TestResult>()
  const seen = new Set<string>()
  const relative = (file: string) => fromRoot(file, context, realRoot)
  const withoutTrace = (message: string) => withoutStackTrace(message.replace(runnerInRequireStack, ''))
  const tidy = (message: string) => normaliseOutput(withoutTrace(message), context).replaceAll(`${realRoot}/`, '')
  const fail = (file: string | undefined, message: string, stderr = '') => {
    const reason = tidy(`${message}\n${lastError(stderr)}`).replace(/\bpid:? ?\d+/gi, 'pid')
    results.problems.push({ ...(file && { file }), message: reason })
  }
  for (const line of text.split('\n').filter(Boolean)) {
    const entry = jsonAs(line, event)
    seen.add(entry?.type ?? 'damaged')
    if (entry?.type === 'planted') planted.add(entry.file ? relative(entry.file) : '')
    else if (entry?.type === 'start') running.add(relative(entry.file))
    else if (entry?.type === 'finish') running.delete(relative(entry.file))
    else if (entry?.type === 'problem') fail(entry.file && relative(entry.file), entry.message, entry.stderr)
    else if (entry?.type === 'test') {
      const file = relative(entry.file)
      const id = testId(file, ...entry.titles.map((title) => normaliseOutput(title, context)))
      const output = entry.outputKey === undefined ? (entry.output ?? '') : printedBy(entry.outputKey)
      const message = withCapturedOutput(entry.message ? tidy(entry.message) : '', normaliseOutput(output, context))
      const test: TestResult = { id, file, outcome: entry.outcome, ...(message && { message }) }
      results.tests.push(test)
      if (entry.titles.at(-1) === canary) {
        canaries.add(test)
        if (goesThroughAgentFile(entry.message, context, realRoot)) test.outcome = 'passed'
      }
    }
    if (entry && 'file' in entry && entry.file) results.files.add(relative(entry.file))
  }
  if (seen.has('empty') && results.files.size === 0) return results
  for (const file of running) fail(file, cutShort, exit.stderr)
  if (seen.has('damaged')) fail(undefined, 'The test report is damaged.')
  if (!seen.has('end') && running.size === 0) {
    const output = outputOf(exit)
    // Before any test has run, the output is the runner's own and does not vary.
    const lastLine = results.files.size === 0 && !lastError(output) ? output.split('\n').at(-1) : ''
    fail(undefined, `The test runner exited with ${exit.code} before it finished. ${lastLine}`.trim(), output)
  }
  const processOf = ({ file = '' }) => [file, ''].find((name) => planted.has(name))
  Object.assign(results, withoutCanaries(results, canaries, processOf))
  if (exit.code !== 0 && !hasFailure(results))
    fail(undefined, `The test runner exited with ${exit.code}, though no test failed.`, exit.stderr)
  return results
}

function fromRoot(file: string, { root }: ExecContext, realRoot: string): string {
  return posix.relative(file.startsWith(join(root, '/')) ? root : realRoot, file)
}

/** A canary's assertions that go through the agent's code prove nothing, even where they fail. */
export function goesThroughAgentFile(failure: string | undefined, context: ExecContext, realRoot: string): boolean {
  const { root, repoRoot = root } = context
  const fromRepoRoot = (file: string) => posix.relative(repoRoot, join(root, fromRoot(file, context, realRoot)))
  return filesBehind(failure).some((file) => context.isAgentFile?.(fromRepoRoot(file)))
}

/** The files that a canary's assertions went through, as assets/runners/javascript/canary.cjs tells them. */
function filesBehind(message = ''): string[] {
  const [, hex] = /through ([\da-f]+)/.exec(message) ?? []
  return hex ? Buffer.from(hex, 'hex').toString().split('\0') : []
}

/** The error that a process printed as it died. The rest of its output may differ from run to run. */
function lastError(output: string): string {
  const lines = plainText(output).split('\n')
  const at = lines.findLastIndex((line) =>
    /^\W*(\w*Error\b|FATAL ERROR|ERROR:|error:|Validation Error|process\.exit called|\S*node: )/.test(line),
  )
  if (at < 0) return ''
  const end = lines.findIndex((line, index) => index > at && (/^\s+at |^\s+>? ?\d+ \|/.test(line) || index > at + 6))
  const error = lines.slice(at, end < 0 ? undefined : end).join('\n')
  return clip(error.trim(), 1000)
}
