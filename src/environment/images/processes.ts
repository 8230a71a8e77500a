import { killProcess, runProcess } from '../../sandbox/index.js'
import { listFolder, readOrEmpty } from '../../support/index.js'
import { type NamespaceKeeper, requireProgram } from './namespace-keeper.js'
import { usualPath } from './root.js'

// A container's processes. `first` is the one that adopts the others, by its id on this machine.

const readStatus = (proc: string, pid: string) => readOrEmpty(`${proc}/${pid}/stat`).toString()

export const isAlive = (pid: string, proc = '/proc') => pid !== '' && /\) [^ZX] [^)]*$/.test(readStatus(proc, pid))

/** By their ids inside, without the first process and its `sleep`. */
export function listProcesses(first: string): string[] {
  const proc = `/proc/${first}/root/proc`
  const isOwn = (pid: string) => pid === '1' || /\) \S \d+ 1 1 /.test(readStatus(proc, pid))
  return listFolder(proc).filter((pid) => /^\d+$/.test(pid) && !isOwn(pid) && isAlive(pid, proc))
}

/** False if new ones keep coming. */
export async function killAllBut(
  spared: string[],
  first: string,
  { commandPrefix }: NamespaceKeeper,
): Promise<boolean> {
  for (let tries = 0; tries < 5; tries++) {
    const targets = listProcesses(first).filter((pid) => !spared.includes(pid))
    if (targets.length === 0) return true
    const inside = [requireProgram('nsenter'), '--target', first, '--pid', '--']
    const argv = [...commandPrefix, ...inside, '/bin/sh', '-c', `kill -9 ${targets.join(' ')}; sleep 0.02`]
    await runProcess({ argv, cwd: '/', env: { PATH: usualPath } })
  }
  return false
}

/** Ends the first process, which ends the others too, and waits until it has gone. */
export function endAll(first: string): void {
  if (isAlive(first)) killProcess(Number(first))
  const nap = new Int32Array(new SharedArrayBuffer(4))
  for (let naps = 0; isAlive(first) && naps < 2500; naps++) Atomics.wait(nap, 0, 0, 2)
}
