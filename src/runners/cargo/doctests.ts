import { join, relative } from 'node:path'
import { type Report, type TestOutcome, type TestResult, testId } from '../../test-results/index.js'
import type { ExecContext } from '../runner.js'
import { failureOutput } from './libtest.js'
import type { CargoWorkspace } from './workspace.js'

const resultLine = /^test ((.+?) - (.*?) ?\(line (\d+)\))(?: - [\w ]+)? \.\.\. (\w+)/gm
const outcomes: Record<string, TestOutcome> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' }

/**
 * rustdoc writes no report, but it runs each doctest as a process and holds back what that prints until after its own
 * list of results. Only those lists are read.
 */
export async function runDoctests(context: ExecContext, workspace: CargoWorkspace, argv: string[]): Promise<Report> {
  const { stdout, code } = await context.exec(argv)
  const printed = failureOutput(stdout)
  const lists = stdout.match(/^running \d+ tests?\n(test .*\n)*/gm)?.join('') ?? ''
  const found = new Map<string, TestResult & { line: number }>()
  for (const [, name = '', path = '', item, line, word = ''] of lists.matchAll(resultLine)) {
    if (found.get(name)?.outcome === 'failed') continue
    const file = relative(context.root, join(workspace.workspace_root, path))
    const message = printed.get(name)?.replace(/^panicked at .*\n/gm, '')
    // Line numbers move with every edit, so they order the doctests of one item but are no part of an id.
    const id = testId(file, 'doctest', item)
    found.set(name, { id, file, outcome: outcomes[word] ?? 'failed', message, line: Number(line) })
  }
  const tests = [...found.values()].sort((a, b) => a.line - b.line).map(({ line: _, ...test }) => test)
  const isExplained = code === 0 || tests.some(({ outcome }) => outcome === 'failed')
  return { tests, problems: isExplained ? [] : [{ message: 'cargo test --doc failed, although no doctest did.' }] }
}
