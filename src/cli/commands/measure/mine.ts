import { chooseAgent } from '../../../agents/index.js'
import { type Mined, type MineOptions, mine, type RepositorySummary } from '../../../mine/index.js'
import { count, formatDuration, InputError, plainText } from '../../../support/index.js'
import { type SandboxOption, sandboxChoiceOf } from '../../flags/agent.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'
import { withProgress } from '../../terminal/progress.js'

interface Flags
  extends OutputOptions,
    SandboxOption,
    Omit<MineOptions, 'writer' | 'surface' | 'checkTimeoutMs' | 'testTimeoutMs'> {
  writer?: string
  writerCmd?: string
  model?: string
  surface?: string[]
  checkTimeout?: number
  testTimeout?: number
}

export async function mineCommand(repositories: string[], flags: Flags): Promise<number> {
  if (flags.report !== undefined && flags.suite === undefined)
    throw new InputError('--report needs --suite, the command that writes it.')
  for (const name of ['out', 'suite'] as const)
    if (flags[name]?.trim() === '') throw new InputError(`--${name} is empty. Give it a value.`)
  const options = {
    ...flags,
    writer: chooseWriter(flags),
    surface: flags.surface ?? [],
    checkTimeoutMs: flags.checkTimeout,
    testTimeoutMs: flags.testTimeout,
  }
  const mined = await withProgress((progress) => mine(repositories, options, progress))
  const unmined = mined.repositories.filter(({ funnel }) => !funnel?.steps)
  const noticeLines = mined.repositories.flatMap(({ warnings, error }) => notices(warnings, error))
  for (const line of flags.json ? noticeLines : []) process.stderr.write(`${plainText(line)}\n`)
  printResult(flags, mined, () => plainText(describe(mined)))
  return unmined.length === 0 ? exitCodes.passed : exitCodes.failed
}

function chooseWriter(flags: Flags): MineOptions['writer'] {
  const { writer, writerCmd, model } = flags
  if (writer !== undefined && writerCmd !== undefined) throw new InputError('Give --writer or --writer-cmd, not both.')
  if (writerCmd?.trim() === '') throw new InputError('--writer-cmd is empty. Give the command that writes a request.')
  if (writer === undefined && writerCmd === undefined) {
    if (model !== undefined) throw new InputError('--model is for the writer. Give --writer too.')
    return undefined
  }
  const agent = chooseAgent({ name: writer, command: writerCmd, model, args: [], ...sandboxChoiceOf(flags) })
  // A command may hold a key, and the name goes into files that get shared.
  const name = [writer === undefined || writer.startsWith('acp:') ? 'a command' : agent.name, model]
    .filter(Boolean)
    .join(', ')
  return { agent, name, key: JSON.stringify([writer, writerCmd, model]), command: writerCmd }
}

function describe({ chains, repositories }: Mined): string {
  const lines = chains.map(({ path, steps }) => {
    const tests = steps.reduce((sum, step) => sum + step.failToPass.length, 0)
    const dependent = steps.filter((step) => step.dependsOnEarlier).length
    return `${path}: ${count(steps.length, 'step')}, ${count(tests, 'test')} to make pass; ${count(dependent, 'step')} cannot be made without earlier ones`
  })
  return [...repositories.flatMap(funnelLines), ...lines].join('\n').trimEnd()
}

function funnelLines({ repository, funnel, seconds, profile, warnings, error }: RepositorySummary): string[] {
  if (!funnel) return [`${repository}: not mined`, ...notices(warnings, error), '']
  const runs = Object.values(profile).reduce((sum, each) => sum + each.runs, 0)
  return [
    `${repository}: ${count(funnel.commits, 'commit')}, ${count(funnel.candidates, 'candidate')}, ${count(funnel.steps, 'step')} (${count(runs, 'test run')} in ${formatDuration(seconds * 1000)})`,
    ...Object.entries(funnel.dropped)
      .sort((a, b) => b[1] - a[1])
      .map(([reason, commits]) => `${String(commits).padStart(6)} dropped: ${reason}`),
    ...notices(warnings, error),
    '',
  ]
}

function notices(warnings: string[], error: string | undefined): string[] {
  return [...warnings.map((warning) => `warning: ${warning}`), ...(error ? [`error: ${error}`] : [])]
}
