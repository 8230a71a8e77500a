import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { abstractSocketLimit, measureMachine } from '../../../../sandbox/index.js'
import { clip, Interrupted, messageOf, oneLine, plainText, realPath, removePath } from '../../../../support/index.js'
import { exitCodes, type OutputOptions, printResult } from '../../../terminal/output.js'
import { anonymize, describeMachine } from './machine.js'
import { runTrials, type TrialResult } from './trials.js'

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

export async function selfTest(version: string, options: OutputOptions): Promise<number> {
  process.stderr.write('Running the demo and some cheats with a scripted agent. This takes up to a minute.\n')
  const report = await withTemporaryFolder((top, signal) => testMachine(version, top, signal))
  printResult(options, report, () => reportText(report))
  return report.ok ? exitCodes.passed : exitCodes.failed
}

async function testMachine(version: string, top: string, signal: AbortSignal) {
  const began = Date.now()
  const seal = await measureMachine(join(top, 'state'))
  const triesAbstract = process.platform === 'linux' && !seal.limits.includes(abstractSocketLimit)
  const trials = await runTrials(top, triesAbstract, signal).catch((error): TrialResult[] => [
    { name: 'the self-test runs', problem: messageOf(error) },
  ])
  const results = [{ name: 'the seal is enforced', problem: seal.reason }, ...trials].map(({ name, problem }) => ({
    name,
    ok: problem === undefined,
    reason: problem === undefined ? null : clip(oneLine(plainText(anonymize(problem, top))), 400),
  }))
  return {
    ok: results.every(({ ok }) => ok),
    version,
    ...(await describeMachine(seal)),
    isolation: seal.isolation,
    limits: seal.limits,
    fix: (seal.fix ?? []).map((line) => anonymize(line, top)),
    results,
    seconds: Math.round((Date.now() - began) / 1000),
  }
}

function reportText(report: Awaited<ReturnType<typeof testMachine>>): string {
  const { version, os, architecture, node, git, sandbox, sandboxVersion, limits, fix, results, seconds } = report
  const failed = results.filter(({ ok }) => !ok).length
  const unused = sandboxVersion ? ` (${sandboxVersion} is installed)` : ''
  return [
    `tieoff ${version} self-test`,
    `System: ${os}, ${architecture}; Node ${node}; git ${git ?? 'not found'}`,
    `Sandbox: ${sandbox === 'none' ? `none${unused}` : (sandboxVersion ?? sandbox)}`,
    ...limits.map((limit) => `Limit: ${limit}`),
    ...results.map(({ name, ok, reason }) => (ok ? `ok      ${name}` : `FAILED  ${name}: ${reason}`)),
    ...(fix.length > 0 ? ['To get a sandbox:', ...fix] : []),
    `${failed > 0 ? `${failed} of ${results.length} FAILED` : `All ${results.length} ok`}, in ${seconds} s.`,
  ].join('\n')
}

/** The folder goes however the work ends, so even a second Ctrl-C only asks it to stop. */
async function withTemporaryFolder<T>(work: (top: string, signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController()
  const stop = () => controller.abort(new Interrupted())
  for (const signal of signals) process.on(signal, stop)
  // The name is short because a socket's whole path may have only about 100 bytes.
  const top = realPath(mkdtempSync(join(tmpdir(), 'tieoff-')))
  try {
    const result = await work(top, controller.signal)
    controller.signal.throwIfAborted()
    return result
  } finally {
    // What a killed run had started takes a moment to follow it.
    if (controller.signal.aborted) await sleep(500)
    removePath(top)
    for (const signal of signals) process.off(signal, stop)
  }
}
