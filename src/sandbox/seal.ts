import { mkdirSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { CannotRunError, messageOf, oneLine, removePath } from '../support/index.js'
import { hideAbstractSockets } from './abstract-sockets.js'
import { bubblewrap, overlayModes } from './backends/bubblewrap.js'
import { seatbelt } from './backends/seatbelt.js'
import { unconfined } from './backends/unconfined.js'
import { findToolsOutsideHome } from './home/needed-paths.js'
import { readMachineFacts } from './machine/machine-facts.js'
import { findSandboxFix, namespaceFailure } from './machine/sandbox-fix.js'
import { procFailure, sharedProcLimit, withPathsThroughProc } from './machine/shared-proc.js'
import type { SandboxPolicy } from './policy.js'
import { findBreach, untestable } from './probe.js'
import { findProgram } from './programs.js'
import type { Sandbox } from './sandbox.js'

export type Isolation = 'enforced' | 'tamper-evident'

export interface Seal {
  isolation: Isolation
  sandbox: Sandbox
  /** Why the seal is not enforced. */
  reason?: string
  /** What cures that on this machine, line by line: commands, and `#` comments that explain them. */
  fix?: string[]
  /** What the sandbox lacks here, in plain sentences. */
  limits: string[]
}

/** Whether the user lets an agent run where no sandbox works. It holds for one command, and is never stored. */
export interface SandboxChoice {
  noSandbox?: boolean
}

/**
 * Finds the strongest sandbox that holds here, by trying each from inside.
 * `state` is one of the hidden folders, and `markers` are files in the others.
 */
export async function measureSeal(
  policy: SandboxPolicy,
  state: string,
  markers: string[],
  tried?: Sandbox[],
): Promise<Seal> {
  mkdirSync(state, { recursive: true, mode: 0o700 })
  const seal = await trySandboxes(tried ?? listBackends(true), policy, state, markers)
  if (tried || !procFailure.test(seal.reason ?? '')) return seal
  const shared = await withPathsThroughProc((paths) =>
    trySandboxes(listBackends(false), policy, state, [...markers, ...paths]),
  )
  return shared.reason ? shared : { ...shared, limits: [...shared.limits, sharedProcLimit] }
}

async function trySandboxes(tried: Sandbox[], policy: SandboxPolicy, state: string, markers: string[]): Promise<Seal> {
  let reason = process.platform === 'linux' ? 'bubblewrap (bwrap) is not installed' : 'this system has no sandbox'
  for (const sandbox of tried) {
    const folder = mkdtempSync(join(state, 'probe-'))
    const breach = await findBreach(sandbox, policy, folder, markers).catch(messageOf)
    removePath(folder)
    if (!breach) {
      const hiding = await hideAbstractSockets(sandbox)
      return { isolation: 'enforced', sandbox: hiding.sandbox, limits: [...(sandbox.limits ?? []), ...hiding.limits] }
    }
    if (breach.startsWith(untestable)) {
      const fix = ['Put `mkfifo` and `sleep` on PATH. Both are part of coreutils.']
      return { isolation: 'tamper-evident', sandbox: unconfined, reason: oneLine(breach), fix, limits: [] }
    }
    reason = `${sandbox.name} did not hold: ${oneLine(breach).replace(/\.$/, '')}`
    // The others would fail in the same way. A later one may fail alone, as nested overlays do with a setuid bubblewrap.
    if (sandbox === tried[0] && (namespaceFailure.test(breach) || procFailure.test(breach))) break
  }
  const fix = findSandboxFix(reason, readMachineFacts())
  return { isolation: 'tamper-evident', sandbox: unconfined, reason, fix, limits: [] }
}

/** The seal that this machine gives, apart from any project. `state` is tieoff's state folder. */
export function measureMachine(state: string): Promise<Seal> {
  return measureSeal({ hidden: [state], tools: findToolsOutsideHome(), mentioned: [], allow: [] }, state, [])
}

function mayRunUnsandboxed({ noSandbox }: SandboxChoice): boolean {
  return noSandbox === true || process.env.TIEOFF_NO_SANDBOX === '1'
}

/** Refuses to go on towards an agent where no sandbox works, unless the user has chosen that. */
export function requireSandbox(seal: Pick<Seal, 'sandbox' | 'reason'>, choice: SandboxChoice): void {
  if (seal.sandbox.name !== 'none' || mayRunUnsandboxed(choice)) return
  throw new CannotRunError(
    [
      `No sandbox works here${seal.reason ? ` (${seal.reason})` : ''}, so the agent was not started.`,
      'Without one, the agent and the code that it writes run unattended with all your rights: they can read your credentials and the sealed checks, and change or delete any file of yours.',
      ...findSandboxFix(seal.reason ?? '', readMachineFacts()).map((line) => `  ${line}`),
      'Then `tieoff doctor` shows the seal as enforced. To accept the risk instead, add --no-sandbox or set TIEOFF_NO_SANDBOX=1.',
    ].join('\n'),
  )
}

/** For a command that does long work, or makes a folder, before it first needs an agent. */
export async function requireSandboxOnMachine(state: string, choice: SandboxChoice): Promise<void> {
  if (!mayRunUnsandboxed(choice)) requireSandbox(await measureMachine(state), choice)
}

function listBackends(ownProc: boolean): Sandbox[] {
  if (process.platform === 'darwin') return [seatbelt]
  const program = findProgram('bwrap')
  return program ? overlayModes.map((overlays) => bubblewrap(program, overlays, ownProc)) : []
}
