import { stripVTControlCharacters } from 'node:util'
import { execa } from 'execa'
import { quote } from 'shell-quote'
import { onTestFinished, vi } from 'vitest'
import { cli } from './repo.js'

/** Runs tieoff in a real terminal of 80 by 24, which afterwards prints the exit code and its own modes. */
export function startInTerminal(repo, args) {
  const command = `stty cols 80 rows 24; ${quote([process.execPath, cli, ...args])}; echo "exit $?"; stty -a`
  const child = execa('python3', ['-c', 'import pty, sys; pty.spawn(["sh", "-c", sys.argv[1]])', command], {
    cwd: repo.root,
    env: { ...repo.env, TERM: 'xterm' },
    extendEnv: false,
    reject: false,
  })
  onTestFinished(() => void child.kill())
  let [output, read] = ['', 0]
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    output += chunk
  })
  const screen = () => stripVTControlCharacters(output).replace(/\r+\n/g, '\n')
  const sees = (text) =>
    vi.waitFor(
      () => {
        const at = screen().indexOf(text, read)
        if (at === -1) throw new Error(`The terminal never showed "${text}":\n${screen().slice(-2000)}`)
        read = at + text.length
      },
      { timeout: 60_000, interval: 10 },
    )
  return {
    screen,
    sees,
    /** Types, and waits for the next place at which `text` shows. */
    async type(keys, text = '') {
      child.stdin.write(keys)
      await sees(text)
    },
    async ended() {
      await sees('icanon')
      child.stdin.end()
      await child
      return output
    },
  }
}
