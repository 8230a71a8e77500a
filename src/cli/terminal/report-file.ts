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

/** A page that only the user can read, and that leads on to `url`. */
export function writeRedirect(path: string, url: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  writeFileSync(path, `<!doctype html><meta http-equiv="refresh" content="0; url=${url}">\n`, { mode: 0o600 })
}

/** Opens a file or an address with `$BROWSER`, or the desktop's choice. Where there is none, it says so and nothing fails. */
export async function openInBrowser(target: string): Promise<void> {
  const program = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open')
  const child = spawn(program, [target], { stdio: 'ignore', detached: true })
  const hasFailed = new Promise<boolean>((resolve) => {
    child.on('error', () => resolve(true)).on('exit', (code) => resolve(code !== 0))
  })
  const [what, where] = target.startsWith('http://') ? ['page', 'address'] : ['report', 'file']
  // An opener returns at once, and a browser itself does not return at all.
  if (await Promise.race([hasFailed, sleep(1500, false, { ref: false })]))
    process.stderr.write(`${program} could not open the ${what}. Open the ${where} yourself, or set BROWSER.\n`)
  child.unref()
}
