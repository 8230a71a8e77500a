import { readFileSync } from 'node:fs'
import { killProcess, runProcess } from '../../sandbox/index.js'
import { listFolder } from '../../support/index.js'
import { type NamespaceKeeper, requireProgram } from './namespace-keeper.js'
import { usualPath } from './root.js'

// A container's processes. `first` is the one that adopts the others, by its id on this machine.

export const isAlive = (pid: string, proc = '/proc') =>
  pid !== '' && /\) [^ZX] [^)]*$/.test(textOf(`${proc}/${pid}/stat`))

/** By their ids inside, without the first process and its `sleep`. */
export function processesUnder(first: string): string[] {
  const proc = `/proc/${first}/root/proc`
  const isOwn = (pid: string) => pid === '1' || /\) \S \d+ 1 1 /.test(textOf(`${proc}/${pid}/stat`))
  return listFolder(proc).filter((pid) => /^\d+$/.test(pid) && !isOwn(pid) && isAlive(pid, proc))
}

/** False if new ones keep coming. */
export async function killAllBut(
  spared: string[],
  first: string,
  { commandPrefix: entrance }: NamespaceKeeper,
): Promise<boolean> {
  for (let tries = 0; tries < 5; tries++) {
    const doomed = processesUnder(first).filter((pid) => !spared.includes(pid))
    if (doomed.length === 0) return true
    const inside = [requireProgram('nsenter'), '--target', first, '--pid', '--']
    const argv = [...entrance, ...inside, '/bin/sh', '-c', `kill -9 ${doomed.join(' ')}; sleep 0.02`]
    await runProcess({ argv, cwd: '/', env: { PATH: usualPath } })
  }
  return false
}

/** Ends the first process, which takes the others along, and waits until it has gone. */
export function endAll(first: string): void {
  if (isAlive(first)) killProcess(Number(first))
  const nap = new Int32Array(new SharedArrayBuffer(4))
  for (let naps = 0; isAlive(first) && naps < 2500; naps++) Atomics.wait(nap, 0, 0, 2)
}

function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}
