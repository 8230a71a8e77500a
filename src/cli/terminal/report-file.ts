import { spawn } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { InputError, messageOf } from '../../support/index.js'

export function saveReport(path: string, content: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, content)
  } catch (error) {
    throw new InputError(`Cannot write the report to ${path}: ${messageOf(error)}`)
  }
  process.stderr.write(`Wrote ${path}\n`)
}

/** Opens a file with `$BROWSER`, or the desktop's choice. Where there is none, it says so and nothing fails. */
export async function openInBrowser(path: string): Promise<void> {
  const program = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open')
  const child = spawn(program, [path], { stdio: 'ignore', detached: true })
  const hasFailed = new Promise<boolean>((resolve) => {
    child.on('error', () => resolve(true)).on('exit', (code) => resolve(code !== 0))
  })
  // An opener returns at once, and a browser itself does not return at all.
  if (await Promise.race([hasFailed, sleep(1500, false, { ref: false })]))
    process.stderr.write(`${program} could not open the report. Open the file yourself, or set BROWSER.\n`)
  child.unref()
}
