import { spawn } from 'node:child_process'
import { gitLocations } from '../../sandbox/index.js'
import { CannotRunError, codeOf } from '../../support/index.js'

export interface GitOptions {
  cwd: string
  env?: Record<string, string>
  input?: string | Uint8Array
  /** Git is ended, and has failed, when this aborts, after `timeoutMs`, or when it prints more than `mostBytes`. */
  signal?: AbortSignal
  timeoutMs?: number
  mostBytes?: number
}

export interface GitExit {
  code: number
  stdout: Buffer
  stderr: string
}

// Hooks and file monitors are programs, and tieoff runs none outside the sandbox.
const inert = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false', '-c', 'core.splitIndex=false']
// The journal names objects and commits, so they must reach the disk before it does.
const durable = ['-c', 'core.fsync=loose-object', '-c', 'core.fsyncMethod=batch']

/** Runs git and gives its exit, whatever that is. */
export function tryGit(
  args: string[],
  { cwd, env, input, signal, timeoutMs, mostBytes }: GitOptions,
): Promise<GitExit> {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !gitLocations.test(name)))
  // In a group of its own, so that a Ctrl-C meant for tieoff cannot cut a snapshot short.
  const child = spawn('git', [...inert, ...durable, ...args], {
    cwd,
    env: { ...inherited, GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C', ...env },
    detached: true,
    signal,
    timeout: timeoutMs,
  })
  const stdout: Buffer[] = []
  let stderr = ''
  let room = mostBytes ?? Number.POSITIVE_INFINITY
  child.stdout.on('data', (chunk: Buffer) => {
    room -= chunk.length
    if (room < 0) child.kill()
    else stdout.push(chunk)
  })
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr += text
  })
  child.stdin.on('error', () => {})
  child.stdin.end(input)
  return new Promise((resolve, reject) => {
    child.on('error', (error) => {
      const cause = codeOf(error) === 'ENOENT' ? 'Install git, and check that the folder exists.' : error.message
      reject(new CannotRunError(`Could not run git in ${cwd}. ${cause}`))
    })
    child.on('close', (code) =>
      resolve({ code: room < 0 ? 128 : (code ?? 128), stdout: Buffer.concat(stdout), stderr }),
    )
  })
}

export async function gitBytes(args: string[], options: GitOptions): Promise<Buffer> {
  const { code, stdout, stderr } = await tryGit(args, options)
  if (code !== 0) throw new CannotRunError(`git ${args[0]} failed in ${options.cwd}: ${stderr.trim()}`)
  return stdout
}

/** Git's output, without its last line end. */
export async function git(args: string[], options: GitOptions): Promise<string> {
  return (await gitBytes(args, options)).toString().replace(/\n$/, '')
}

/** Git's output, or undefined where it answers "no" by its exit code. */
export async function askGit(args: string[], options: GitOptions): Promise<string | undefined> {
  const { code, stdout } = await tryGit(args, options)
  return code === 0 ? stdout.toString().replace(/\n$/, '') : undefined
}

export function splitNul(output: string): string[] {
  return output.split('\0').filter(Boolean)
}

export function joinNul(records: Iterable<string>): string {
  return Array.from(records, (record) => `${record}\0`).join('')
}

/** A path as git reads it on a line of its own. */
export function quotePath(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`
}
