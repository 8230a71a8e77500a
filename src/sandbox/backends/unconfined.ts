import { spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { listFolder, readOrEmpty } from '../../support/index.js'
import { type Command, type Exit, killProcess, runProcess } from '../process.js'
import type { Sandbox } from '../sandbox.js'

/** No sandbox at all: it only ends what a command leaves running. */
export const unconfined: Sandbox = { name: 'none', run: (command) => runAndSweep(command) }

/** Runs a command, then ends the processes that left its group. They are recognised by a variable that they inherit. */
export function runAndSweep(command: Command, { sharesPipe = false } = {}): Promise<Exit> {
  const mark = `TIEOFF_MARK_${randomUUID().replaceAll('-', '')}`
  const sweep = () => {
    // A process may fork while we look, so look again, but not for ever at one that will not die.
    for (let pass = 0; pass < 5; pass++) {
      const strays = findMarked(mark)
      if (strays.length === 0) break
      strays.forEach(killProcess)
    }
  }
  return runProcess(command, { mark, sweep, sharesPipe })
}

function findMarked(mark: string): number[] {
  if (process.platform === 'linux') {
    return listFolder('/proc')
      .map(Number)
      .filter((pid) => pid > 0 && readOrEmpty(`/proc/${pid}/environ`).includes(mark))
  }
  const { stdout } = spawnSync('ps', ['-xEww', '-o', 'pid=,command='], { encoding: 'utf8', maxBuffer: 2 ** 28 })
  const lines = (stdout ?? '').split('\n').filter((line) => line.includes(mark))
  return lines.map((line) => Number.parseInt(line, 10)).filter((pid) => pid > 0)
}
