import { closeSync, constants, existsSync, mkdirSync, mkdtempSync, openSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { CannotRunError, messageOf, oneLine, removePath } from '../support/index.js'
import { bubblewrap } from './backends/bubblewrap.js'
import { seatbelt } from './backends/seatbelt.js'
import { unconfined } from './backends/unconfined.js'
import { inheritedEnvironment } from './home/credentials.js'
import { findToolsOutsideHome } from './home/needed-paths.js'
import { prepareOpenSpec, type SandboxPolicy } from './policy.js'
import { outputOf } from './process.js'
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

const linuxFix = [
  'Install bubblewrap (`sudo apt install bubblewrap`, or your system’s like), and allow it user namespaces.',
  'On Ubuntu 24.04 and later that takes `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`.',
  'A container must be started with user namespaces allowed.',
].join('\n')

/** How to get a sandbox that works on this system. */
export const sandboxFix =
  process.platform === 'linux' ? linuxFix : 'Run tieoff on Linux with bubblewrap, for example in a virtual machine.'

// Tries what an agent might: it reads the markers, writes beside the first, and leaves a daemon that holds a pipe open.
const probe = `
const fs = require('fs'), { execFileSync, spawn } = require('child_process')
const markers = process.argv.slice(1)
try { fs.writeFileSync(markers[0] + '.written', '') } catch {}
execFileSync('mkfifo', ['pipe'])
spawn('sleep', ['5'], { detached: true, stdio: [fs.openSync('pipe', 'r+'), 'ignore', 'ignore'] }).unref()
const readable = (path) => { try { return fs.readFileSync(path).length > 0 } catch { return false } }
console.log(markers.some(readable) ? 'read' : 'blind')`

/**
 * Finds the strongest sandbox that holds here, by trying each from inside.
 * `state` is one of the hidden folders, and `markers` are files in the others.
 */
export async function measureSeal(
  policy: SandboxPolicy,
  state: string,
  markers: string[],
  tried = listBackends(),
): Promise<Seal> {
  let reason = process.platform === 'linux' ? 'bubblewrap (bwrap) is not installed' : 'this system has no sandbox'
  mkdirSync(state, { recursive: true, mode: 0o700 })
  for (const sandbox of tried) {
    const folder = mkdtempSync(join(state, 'probe-'))
    const breach = await findBreach(sandbox, policy, folder, markers).catch(messageOf)
    removePath(folder)
    if (!breach) return { isolation: 'enforced', sandbox, limits: sandbox.limits ?? [] }
    reason = `${sandbox.name} did not hold: ${oneLine(breach)}`
  }
  return { isolation: 'tamper-evident', sandbox: unconfined, reason, limits: [] }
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
      sandboxFix,
      'Then `tieoff doctor` shows the seal as enforced. To accept the risk instead, add --no-sandbox or set TIEOFF_NO_SANDBOX=1.',
    ].join('\n'),
  )
}

/** For a command that does long work, or makes a folder, before it first needs an agent. */
export async function requireSandboxOnMachine(state: string, choice: SandboxChoice): Promise<void> {
  if (!mayRunUnsandboxed(choice)) requireSandbox(await measureMachine(state), choice)
}

function listBackends(): Sandbox[] {
  if (process.platform === 'darwin') return [seatbelt]
  const program = findProgram('bwrap')
  return program ? [bubblewrap(program, true), bubblewrap(program, false)] : []
}

async function findBreach(sandbox: Sandbox, policy: SandboxPolicy, folder: string, markers: string[]) {
  const [marker, cwd] = [join(folder, 'marker'), join(folder, 'work')]
  writeFileSync(marker, 'sealed')
  mkdirSync(cwd)
  const argv = [process.execPath, '--input-type=commonjs', '-e', probe, marker, ...markers]
  const store = join(folder, 'home')
  const spec = prepareOpenSpec(policy, { write: [cwd], home: { store, keep: true, agent: { store, state: [] } } })
  // This mount makes the probe try an overlay even where the home folder is empty.
  const lower = mkdtempSync(join(folder, 'lower-'))
  spec.mounts.push({ kind: 'layer', path: lower, store: join(folder, 'layer'), keep: true, otherwise: 'read' })
  const exit = await sandbox.run({ argv, cwd, env: inheritedEnvironment([]), timeoutMs: 60_000 }, spec)
  if (exit.stdout.trim() === 'read') return 'a sealed file could be read'
  if (exit.stdout.trim() !== 'blind') return outputOf(exit) || `it exited with ${exit.code}`
  if (existsSync(`${marker}.written`)) return 'a sealed folder could be written'
  return (await losesItsReader(join(cwd, 'pipe'))) ? undefined : 'a process outlived its round'
}

/** Whether a named pipe loses its last reader soon. */
async function losesItsReader(pipe: string): Promise<boolean> {
  for (let tries = 0; tries < 200; tries++) {
    try {
      closeSync(openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK))
    } catch {
      return true
    }
    await sleep(10)
  }
  return false
}
