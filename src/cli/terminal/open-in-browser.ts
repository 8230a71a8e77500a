import { spawn } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'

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
