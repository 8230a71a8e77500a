import { cp, mkdtemp, writeFile } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { didNotStart, type Exit } from '../../sandbox/index.js'
import { assetPath } from '../../support/index.js'
import { emptyReport, finishReport } from '../common/reports.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext, RunnerInvocation, SuiteRun, TestSelection } from '../runner.js'
import { endOfStderr, readEvents } from './plugin-events.js'

interface PythonJob {
  /** The module that must be installed. */
  runner: 'pytest' | 'unittest' | 'django'
  /** For pytest, the modules that the project declares as its own plugins. */
  plugins?: string[]
  /** For pytest, the name of the test to plant. */
  canary?: string
}

interface PythonRun {
  context: ExecContext
  /** Holds the helper scripts, the job and the report. */
  folder: string
  env: Record<string, string>
  job: PythonJob & Record<string, unknown>
}

interface PythonStart {
  state: 'started' | 'absent' | 'broken' | 'timed-out'
  exit: Exit
}

const advice = {
  pytest:
    'pytest is not installed. Install it, or add it to the plan, as in `setup: python3 -m venv .venv && .venv/bin/pip install pytest`.',
  django:
    'Django is not installed. Install it, or add it to the plan, as in `setup: python3 -m venv .venv && .venv/bin/pip install -r requirements.txt`.',
  unittest: 'Python is not installed. Install Python 3, so that `python` or `python3` is on PATH.',
}

/** Runs a job through the helper scripts, with the first Python that has the runner. */
export async function runPython(
  context: ExecContext,
  invocation: RunnerInvocation,
  selection: TestSelection,
  job: PythonJob,
): Promise<SuiteRun> {
  const folder = await mkdtemp(join(context.scratch, 'python-'))
  await cp(assetPath('runners/python'), folder, { recursive: true })
  const report = join(folder, 'report.jsonl')
  const pythonPath = [invocation.env.PYTHONPATH, context.env.PYTHONPATH].flatMap((path) => path?.split(delimiter) ?? [])
  const run: PythonRun = {
    context,
    folder,
    // The helper puts PYTHONPATH back once the runner has loaded.
    env: { PYTHONHASHSEED: context.env.PYTHONHASHSEED ?? '0', ...invocation.env, PYTHONPATH: '' },
    job: { ...job, ...selection, args: invocation.args, pythonPath: pythonPath.filter(Boolean), report },
  }

  const { state, exit } = await tryEachPython(run, context.root)
  if (state === 'timed-out') return { kind: 'timed-out' }
  if (state === 'started') {
    const events = (await readRegularFile(report)) ?? ''
    return finishReport(context, selection, readEvents(events, exit, job.canary !== undefined))
  }
  // A file such as .python-version can break Python inside the tree, so only a try outside it shows an absence.
  const outside = await tryEachPython({ ...run, job: { ...run.job, probe: true } }, '/')
  if (outside.state === 'absent') return { kind: 'missing', message: advice[job.runner] }
  const message = `Python did not start with ${job.runner} in this folder. ${endOfStderr(exit)}`
  return finishReport(context, selection, emptyReport(message))
}

async function tryEachPython(run: PythonRun, cwd: string): Promise<PythonStart> {
  const first = await tryPython(run, 'python', cwd)
  if (first.state !== 'absent') return first
  const second = await tryPython(run, 'python3', cwd)
  if (second.state !== 'absent' || run.job.runner !== 'pytest') return second
  const behindPytest = await locatePytest(run)
  return behindPytest ? tryPython(run, behindPytest, cwd) : first
}

async function tryPython({ context, folder, env, job }: PythonRun, python: string, cwd: string): Promise<PythonStart> {
  const jobFile = join(folder, 'job.json')
  await writeFile(jobFile, JSON.stringify(job))
  let start = ''
  const onOutput = (text: string, stream: string) => {
    if (stream === 'stdout' && start.length < 10_000) start += text
  }
  const exit = await context.exec([python, join(folder, 'start.py'), jobFile], { cwd, env, onOutput })
  const said = /^tieoff: (started|absent)$/m.exec(start || exit.stdout)?.[1]
  if (exit.ended === 'timed-out') return { state: 'timed-out', exit }
  if (said === 'started') return { state: 'started', exit }
  return { state: said || didNotStart(exit) ? 'absent' : 'broken', exit }
}

async function locatePytest({ context, folder }: PythonRun): Promise<string | undefined> {
  const argv = ['pytest', '-c', '/dev/null', '-p', 'tieoff_locate']
  const { stdout } = await context.exec(argv, { cwd: folder, env: { PYTHONPATH: folder, PYTEST_ADDOPTS: '' } })
  return /^tieoff: python (.+)$/m.exec(stdout)?.[1]
}
