import { spawn } from 'node:child_process'
import type { ProgressOptions } from '../../../engine/index.js'
import { findPlan } from '../../../project/index.js'
import { type Summary, styleFor, summarizeMasked, summaryText } from '../../../report/index.js'
import { type EndedRun, findRun, resumeRun, startRun } from '../../../run/index.js'
import { findProgram, outputOf, runProcess } from '../../../sandbox/index.js'
import { clipStart, plainText } from '../../../support/index.js'
import { flagsOf, type RunOptions } from '../../flags/run-options.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'
import { withProgress } from '../../terminal/progress.js'

export async function run(path: string | undefined, options: RunOptions, agentArgs: string[]): Promise<number> {
  const { root, plan } = await findPlan(process.cwd(), path)
  const flags = { ...flagsOf(options, agentArgs), from: options.from }
  return runUnattended(options, (progress) => startRun(root, plan, flags, progress))
}

export async function resume(id: string | undefined, options: RunOptions, agentArgs: string[]): Promise<number> {
  const folder = await findRun(process.cwd(), id)
  const goOn = (progress: ProgressOptions) => resumeRun(folder, flagsOf(options, agentArgs), progress)
  return runUnattended({ ...options, namesRun: id !== undefined }, goOn)
}

/** Keeps the machine awake and shows progress during a run, then prints its summary and runs the `on-finish` command. */
export async function runUnattended(
  options: OutputOptions & { namesRun?: boolean },
  run: (progress: ProgressOptions) => Promise<EndedRun>,
): Promise<number> {
  const release = keepAwake()
  const ended = await withProgress(run).finally(release)
  const summary = summarizeMasked(ended)
  printResult(options, summary, () => `\n${summaryText(summary, styleFor(process.stdout), options.namesRun)}`)
  if (ended.onFinish) await notify(ended.onFinish, ended.state.started.root, summary)
  return exitCodes[summary.outcome]
}

const inhibitors: [string, string[]][] = [
  ['caffeinate', ['-i', '-s']],
  ['systemd-inhibit', ['--what=idle:sleep', '--who=tieoff', '--why=A chain is running']],
]

function keepAwake(): () => void {
  for (const [name, args] of inhibitors) {
    const program = findProgram(name)
    if (!program) continue
    // `cat` ends when its input closes, which happens however tieoff ends.
    const child = spawn(program, [...args, 'cat'], { stdio: ['pipe', 'ignore', 'ignore'], detached: true })
    child.on('error', () => {}).unref()
    return () => child.stdin.destroy()
  }
  return () => {}
}

async function notify(command: string, cwd: string, summary: Summary): Promise<void> {
  const steps = summary.steps.filter(({ status }) => status !== 'merged')
  const accepted = steps.filter(({ commit }) => commit !== null).length
  const waiting = steps.filter(({ status }) => status === 'waiting').length
  const needs = waiting > 0 ? `, ${waiting} waiting for you` : ''
  const env = {
    ...(process.env as Record<string, string>),
    TIEOFF_RUN: summary.run,
    TIEOFF_OUTCOME: summary.outcome,
    TIEOFF_BRANCH: summary.branch ?? '',
    TIEOFF_SUMMARY: `${summary.title}: ${summary.outcome}, ${accepted} of ${steps.length} steps accepted${needs}`,
  }
  const input = JSON.stringify(summary)
  const exit = await runProcess({ argv: ['/bin/sh', '-c', command], cwd, env, input, timeoutMs: 60_000 })
  if (exit.code !== 0)
    process.stderr.write(`warning: on-finish exited with ${exit.code}. ${clipStart(plainText(outputOf(exit)), 500)}\n`)
}
