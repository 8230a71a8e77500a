import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { codeOf, listFolder } from '../support/index.js'

export interface Lock extends Disposable {
  release(): void
}

/**
 * Takes a folder for this process, or returns undefined if a living one has it. Each process writes its own lock file before
 * it looks for others, so two can never both win, and what a killed process leaves behind counts for nothing. With `pid`, the
 * folder is that process's until it ends.
 */
export function tryLock(folder: string, pid = process.pid): Lock | undefined {
  const name = `${pid}.${readStartTime(pid)}.${randomUUID()}`
  const path = join(folder, 'locks', name)
  mkdirSync(join(folder, 'locks'), { recursive: true })
  writeFileSync(path, '')
  const release = () => rmSync(path, { force: true })
  const others = listFolder(join(folder, 'locks')).filter((other) => other !== name)
  if (others.some(isAlive)) {
    release()
    return undefined
  }
  for (const stale of others) rmSync(join(folder, 'locks', stale), { force: true })
  return { release, [Symbol.dispose]: release }
}

export function isLocked(folder: string): boolean {
  return listFolder(join(folder, 'locks')).some(isAlive)
}

function isAlive(name: string): boolean {
  const [pid, startTime] = name.split('.')
  return readStartTime(Number(pid)) === startTime
}

/** Tells a process from a later one with the same id, where the system allows. Undefined if it has ended. */
function readStartTime(pid: number): string | undefined {
  try {
    if (!existsSync('/proc/self/stat')) return process.kill(pid, 0) && 'alive'
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1')
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    return fields[0] === 'Z' ? undefined : fields[19]
  } catch (error) {
    return codeOf(error) === 'EPERM' ? 'alive' : undefined
  }
}
