import { spawnSync } from 'node:child_process'
import { CannotRunError, codeOf } from './errors.js'

/** Runs git or gh as the user would: with their hooks, their login, and their terminal for a passphrase. */
export function runAsUser(program: 'git' | 'gh', args: string[], cwd: string, input = '') {
  const quiet = process.stdin.isTTY ? {} : { GIT_TERMINAL_PROMPT: '0' }
  const env = {
    ...process.env,
    ...quiet,
    GH_PROMPT_DISABLED: '1',
    NO_COLOR: '1',
    CLICOLOR_FORCE: '0',
    GH_FORCE_TTY: '',
  }
  const options = { cwd, env, input, encoding: 'utf8', maxBuffer: 2 ** 28 } as const
  const { status, stdout, stderr, error } = spawnSync(program, args, options)
  const advice = program === 'gh' ? ' (https://cli.github.com), and run `gh auth login`' : ''
  if (codeOf(error) === 'ENOENT') throw new CannotRunError(`${program} is not on PATH. Install it${advice}.`)
  return { isOk: status === 0, stdout: stdout?.trim() ?? '', stderr: stderr?.trim() || (error?.message ?? '') }
}
