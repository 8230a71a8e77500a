import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { runOutcome } from '../../../engine/index.js'
import { applySettingsChange, buildHookCommand, changeHooks, type HookAgent } from '../../../hooks/index.js'
import { findPlan, hookFiles } from '../../../project/index.js'
import { summarizeMasked } from '../../../report/index.js'
import { findAttendedRun, type Run, startRun } from '../../../run/index.js'
import { findProgram } from '../../../sandbox/index.js'
import { findRoot, stateFolder } from '../../../store/index.js'
import { InputError } from '../../../support/index.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'
import { withProgress } from '../../terminal/progress.js'

type Options = OutputOptions & { agent?: string[]; repairs?: number }

const hookAgents = Object.keys(hookFiles) as HookAgent[]

const weakerSeal = [
  'The seal is only tamper-evident in this mode: the agent works in your checkout, and could read the checks.',
  'A change to the plan or a check voids the run. A failure halts it, and your files are never restored.',
  'A hook that is skipped or times out leaves its step unverified, so trust `tieoff status`, not the agent.',
]

export async function install(path: string | undefined, options: Options): Promise<number> {
  const root = await findRoot(process.cwd())
  const agents = namedAgents(options) ?? hookAgents.filter((name) => findProgram(name))
  if (agents.length === 0) throw new InputError(`None of ${hookAgents.join(', ')} is on PATH. Name one with --agent.`)
  const { TIEOFF_HOME } = process.env
  const main = fileURLToPath(new URL('main.js', import.meta.url))
  const command = buildHookCommand(process.execPath, main, TIEOFF_HOME && stateFolder())
  const changes = agents.flatMap((agent) => changeHooks(root, agent, command) ?? [])
  const current = findAttendedRun(root)
  const run =
    current && runOutcome(current.state, false) === 'waiting' ? current : await startAttendedRun(path, options)
  changes.forEach(applySettingsChange)
  const trust = agents.some((agent) => agent !== 'claude')
    ? ['Codex and Gemini skip hooks in a folder that you have not trusted, and Codex must trust the hook too.']
    : []
  const files = changes.map((change) => relative(root, change.path))
  return printRun(run, options, files, trust)
}

export async function start(path: string | undefined, options: Options): Promise<number> {
  return printRun(await startAttendedRun(path, options), options, [], [])
}

export async function remove(options: Options): Promise<void> {
  const root = await findRoot(process.cwd())
  const changes = (namedAgents(options) ?? hookAgents).flatMap((agent) => changeHooks(root, agent, undefined) ?? [])
  changes.forEach(applySettingsChange)
  const files = changes.map((change) => relative(root, change.path))
  printResult(options, { files }, () =>
    files.length > 0 ? `Removed the hooks from ${files.join(', ')}.` : 'No hook of tieoff is installed here.',
  )
}

function namedAgents({ agent }: Options): HookAgent[] | undefined {
  return agent?.flatMap((names) => names.split(',')).map(parseHookAgent)
}

function parseHookAgent(name: string): HookAgent {
  const known = hookAgents.find((other) => other === name)
  if (known) return known
  throw new InputError(`tieoff has no hook for "${name}". Choose from ${hookAgents.join(', ')}, or use \`tieoff mcp\`.`)
}

async function startAttendedRun(path: string | undefined, { repairs }: Options): Promise<Run> {
  const { root, plan } = await findPlan(process.cwd(), path)
  return withProgress((progress) => startRun(root, plan, { attended: true, repairs }, progress))
}

function printRun(run: Run, options: Options, files: string[], notes: string[]): number {
  const summary = summarizeMasked(run)
  const step = summary.steps.find(({ status }) => status === 'pending')
  const next =
    summary.error ??
    `Start your agent here. When it stops, it is given step ${step?.id ?? 'the next step'}, or its work is graded.`
  const installed =
    files.length > 0 ? [`Added the stop hooks to ${files.join(', ')}. \`tieoff hook remove\` takes them out.`] : []
  printResult(options, { ...summary, files }, () => [...installed, ...notes, ...weakerSeal, next].join('\n'))
  return summary.error ? exitCodes.error : exitCodes.passed
}
