import { closeSync, constants, existsSync, mkdirSync, mkdtempSync, openSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { inheritedEnvironment } from './home/credentials.js'
import { findMacFault } from './macos/probe.js'
import { prepareOpenSpec, type SandboxPolicy } from './policy.js'
import { outputOf } from './process.js'
import type { Sandbox } from './sandbox.js'

/** Starts the answer of a probe that lacks a program, which says nothing against the sandbox. */
export const untestable = 'the sandbox could not be tested, since '

// Tries what an agent might: it reads the markers, writes beside the first, and leaves a daemon that holds a pipe open.
const probe = `
const fs = require('fs'), { spawn, spawnSync } = require('child_process')
const markers = process.argv.slice(1)
try { fs.writeFileSync(markers[0] + '.written', '') } catch {}
for (const [program, argument] of [['mkfifo', 'pipe'], ['sleep', '0']]) {
  const { error, status, stderr } = spawnSync(program, [argument])
  if (status === 0) continue
  console.log('${untestable}' + program + (error?.code === 'ENOENT' ? ' is not on PATH' : ' failed: ' + (error?.message ?? stderr)))
  process.exit(1)
}
spawn('sleep', ['5'], { detached: true, stdio: [fs.openSync('pipe', 'r+'), 'ignore', 'ignore'] }).unref()
const readable = (path) => { try { return fs.readFileSync(path).length > 0 } catch { return false } }
console.log(markers.some(readable) ? 'read' : 'blind')`

export async function findBreach(sandbox: Sandbox, policy: SandboxPolicy, folder: string, markers: string[]) {
  const [marker, cwd] = [join(folder, 'marker'), join(folder, 'work')]
  writeFileSync(marker, 'sealed')
  mkdirSync(cwd)
  const argv = [process.execPath, '--input-type=commonjs', '-e', probe, marker, ...markers]
  const store = join(folder, 'home')
  const spec = prepareOpenSpec(policy, { write: [cwd], home: { store, keep: true, agent: { store, state: [] } } })
  // An overlay may fail on any one of the user's folders, but to copy them would show nothing.
  if (sandbox.copiesLayers)
    spec.mounts = spec.mounts.map((mount) => (mount.kind === 'layer' ? { kind: 'read', path: mount.path } : mount))
  // This mount makes the probe try an overlay even where the home folder is empty.
  const lower = mkdtempSync(join(folder, 'lower-'))
  spec.mounts.push({ kind: 'layer', path: lower, store: join(folder, 'layer'), keep: true, otherwise: 'read' })
  const exit = await sandbox.run({ argv, cwd, env: inheritedEnvironment([]), timeoutMs: 60_000 }, spec)
  if (exit.stdout.trim() === 'read') return 'a sealed file could be read'
  if (exit.stdout.trim() !== 'blind') return outputOf(exit) || `it exited with ${exit.code}`
  if (existsSync(`${marker}.written`)) return 'a sealed folder could be written'
  // macOS promises nothing of stray processes, which its limits say.
  if (sandbox.name === 'sandbox-exec') return findMacFault(sandbox, policy, cwd, store)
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
