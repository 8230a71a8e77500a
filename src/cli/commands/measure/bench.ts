import { quote } from 'shell-quote'
import {
  type BenchFlags,
  estimateBenchmark,
  resolveDesign,
  runBenchmark,
  type TemporalDesign,
} from '../../../bench/index.js'
import { analyse, exportRows, readStudy, summariseAttempts } from '../../../measures/index.js'
import { benchText, styleFor } from '../../../report/index.js'
import { InputError } from '../../../support/index.js'
import { type SandboxOption, sandboxChoiceOf } from '../../flags/agent.js'
import { type ServerFlags, temporalServerOf } from '../../flags/temporal.js'
import { withBenchProgress } from '../../terminal/bench-progress.js'
import { estimateLines } from '../../terminal/estimate-text.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'

export interface BenchOptions
  extends OutputOptions,
    ServerFlags,
    SandboxOption,
    Pick<BenchFlags, 'config' | 'out' | 'attempts' | 'jobs' | 'budget' | 'hide' | 'lend' | 'hostTools'> {
  agent?: string[]
  agentCmd?: string[]
  model?: string[]
  arm?: string[]
  allowHost?: string[]
  dryRun?: boolean
  roundCost?: number
  timeout?: number
  silence?: number
  maxWait?: number
  temporal?: string
  remote?: string
  workerTimeout?: number
}

export async function bench(paths: string[], options: BenchOptions, args: string[]): Promise<number> {
  const { agent: agents = [], agentCmd: commands = [], arm: arms = [] } = options
  const limits = { timeoutMs: options.timeout, silenceMs: options.silence, maxWaitMs: options.maxWait }
  const each = { models: options.model, args, hosts: options.allowHost, roundCost: options.roundCost, ...limits }
  const design = resolveDesign({ ...options, paths, agents, commands, arms, each })
  Object.assign(design, { temporal: chooseTemporal(options) }, sandboxChoiceOf(options))
  if (options.dryRun) {
    const estimate = await withBenchProgress((progress) => estimateBenchmark(design, progress))
    printResult(options, { groups: [], comparisons: [], estimate }, () =>
      estimateLines(estimate, { withHosts: true }).join('\n'),
    )
    return exitCodes.passed
  }
  const { out, attempts, stopped } = await withBenchProgress((progress) => runBenchmark(design, progress))
  const study = readStudy(out)
  const results = analyse(study)
  const asked = new Set(attempts)
  const made = summariseAttempts(study.rows.filter(({ attemptId }) => asked.has(attemptId)))
  const isFinished = made.every(({ finished }) => finished)
  const trouble = isFinished
    ? made.every(({ hasError, rows }) => hasError && rows.every(({ reward }) => reward === null)) &&
      'Every attempt ended in an error, so nothing was measured. Mend that, then repeat the command.'
    : (stopped ?? 'Some attempts are unfinished. Repeat the command to go on.')
  const [rows] = exportRows(out, study.rows)
  const more = `One row a step: ${rows}\nCharts, and every attempt: tieoff report ${quote([design.out])} --open`
  const text = () => `\n${benchText(results, styleFor(process.stdout))}\n\n${more}`
  printResult(options, { ...results, stopped: trouble || null }, text)
  if (trouble) process.stderr.write(`${trouble}\n`)
  return trouble ? exitCodes.error : exitCodes.passed
}

function chooseTemporal(options: BenchOptions): TemporalDesign | undefined {
  const { temporal, remote, workerTimeout: workerTimeoutMs } = options
  const design = { ...temporalServerOf(temporal ?? '', options), remote, workerTimeoutMs }
  if (temporal !== undefined) return design
  if (!Object.values(design).some(Boolean)) return undefined
  throw new InputError(
    '--remote, --worker-timeout, --namespace, --queue and --tls… are for --temporal. Add it, or leave them out.',
  )
}
