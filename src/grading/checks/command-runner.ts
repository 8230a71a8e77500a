import { readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { Check } from '../../plan/index.js'
import type { ExecContext, Suite } from '../../runners/index.js'
import { assetPath, CannotRunError, clip, fillFolder, plainText } from '../../support/index.js'
import { idSet, isOldProblem, type PreparedTree } from '../../test-environment/index.js'
import { reportedFailuresOf, withReportedFailures } from '../failures/command-report.js'
import type { CheckRunner } from './check-runner.js'

type CommandCheck = Extract<Check, { kind: 'command' }>

// Runners report the tests that a filter leaves out as skipped.
const testFilter =
  /\s(-[ktgf]|-m(?! (pytest|unittest))|--f?grep|--test-name-pattern|--testNamePattern|--deselect|-run)\b|::/

export const commandRunner: CheckRunner<CommandCheck> = {
  async run({ command, prints }, { execContext, tree, phase }) {
    const { settings, suitesByCommand, installations } = tree.environment
    const { sealed } = tree.options
    // An `always` command has no sealed files, and is only asked to exit with 0.
    const distrustsExitCode = sealed !== undefined && prints === undefined
    const suites = (distrustsExitCode && suitesByCommand.get(command)) || []
    const needsGuard = distrustsExitCode && suites.length === 0
    const env = needsGuard ? installExitGuard(execContext, sealed, installations.guard) : {}
    const exit = await execContext.exec(['/bin/sh', '-c', command], { env })
    const program = /^[\w.-]+(?=\s|$)/.exec(command)?.[0]
    const isAbsent =
      exit.code === 127 && new RegExp(`^/bin/sh: (line )?(1: )?${program}: (command )?not found`).test(exit.stderr)
    // Only `setup` or `build` could put a program on PATH, so without them no work of the agent's would help.
    if (isAbsent && !settings.setup && !settings.build) {
      throw new CannotRunError(
        `The check \`${command}\` needs ${program}, which is not on PATH. Install it, or mend the check.`,
      )
    }
    const expected = prints === undefined ? '' : `expected: ${prints}\nactual: `
    if (exit.code !== 0) {
      // Before the work a check is meant to fail, and nobody is told how.
      const needsReport = distrustsExitCode && !exit.ended && (phase === 'own' || phase === 'later')
      const reported = needsReport ? await reportedFailuresOf(tree, command, execContext) : []
      return { failure: expected + withReportedFailures(tree.describeExit(exit), reported) }
    }
    if (prints === undefined) return { failure: await findReportedFailure(command, suites, execContext, tree) }
    const printed = plainText(exit.stdout).trim()
    return printed === prints.trim() ? {} : { failure: expected + (clip(printed, 1500) || '(nothing)') }
  },
}

/** A test runner exits 0 for skipped tests and for code that ends its process, so its report must agree. */
async function findReportedFailure(
  command: string,
  suites: Suite[],
  execContext: ExecContext,
  { options: { startResults } }: PreparedTree,
): Promise<string | undefined> {
  const wasSkipped = idSet(startResults?.skipped ?? {})
  for (const suite of suites) {
    const run = await suite.run(execContext, { all: true, files: [] })
    if (run.kind === 'timed-out') return 'exited with 0, and then did not finish when it was run for its report'
    if (run.kind === 'missing') continue
    const { tests, problems } = run.report
    const problem = problems.find((each) => !isOldProblem(each, startResults?.problems ?? []))
    const skipped = tests.find(
      ({ id, outcome }) => outcome === 'skipped' && !wasSkipped.has(id) && !testFilter.test(command),
    )
    const failed = tests.find(({ outcome }) => outcome === 'failed')
    if (problem) return `exited with 0, but ${problem.file ?? suite.name} did not run to its end: ${problem.message}`
    if (failed) return `exited with 0, but ${failed.id} failed: ${failed.message ?? ''}`
    if (skipped) return `exited with 0, but ${skipped.id} was skipped, which is not a pass`
    if (!tests.some(({ outcome }) => outcome === 'passed')) return 'exited with 0, but no test passed'
  }
  return undefined
}

/** Under the variables that it gives, the code under test cannot pass a Node or Python check by exiting 0 in the middle. */
function installExitGuard({ root, env }: ExecContext, sealed: string[], folder: string): Record<string, string> {
  // With no sandbox, an earlier check may have written here.
  fillFolder(folder, {
    'guard.cjs': readFileSync(assetPath('exit-guard/guard.cjs')),
    'sitecustomize.py': readFileSync(assetPath('exit-guard/sitecustomize.py')),
    'check.json': JSON.stringify({ root, sealed }),
  })
  return {
    NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(join(folder, 'guard.cjs'))}`,
    PYTHONPATH: [folder, env.PYTHONPATH].filter(Boolean).join(delimiter),
  }
}
