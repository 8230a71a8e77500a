import { type ChildProcess, spawn } from 'node:child_process'
import type { Readable, Writable } from 'node:stream'
import { CannotRunError } from '../support/index.js'

export interface Command {
  argv: string[]
  cwd: string
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>
  input?: string | Readable
  timeoutMs?: number
  /** For a program that refuses to run as root. Only root may ask for it. */
  asNobody?: boolean
  /** Ends the process and all that it started. */
  signal?: AbortSignal
  /** Sees all output as it arrives; `Exit` keeps only the end of it. */
  onOutput?: (text: string, stream: 'stdout' | 'stderr') => void
}

export interface Exit {
  /** As a shell reports it: 126 or 127 for a program that could not start, 128 and up for a signal. */
  code: number
  /** Set when tieoff ended the process. */
  ended?: 'timed-out' | 'aborted'
  stdout: string
  stderr: string
}

export const nobody = 65534

const keptCharacters = 1_000_000
const drainMs = 1000

// The watchdog reads from a pipe that only tieoff holds open, so even a SIGKILL of tieoff ends the whole group.
const withWatchdog = (lastAct = ':') => `(trap '' TERM; read _ <&3; ${lastAct}; kill -9 0) >/dev/null 2>&1 &`

/** Finds the processes that have left a command's group. */
export interface Sweeper {
  /** The name of a variable that they all inherit. */
  mark: string
  sweep(): void
  /** Leaves the command descriptor 3, which ends when the command or tieoff does. */
  sharesPipe?: boolean
}

function wrapperScript(sweeper: Sweeper | undefined): string {
  if (!sweeper) return `${withWatchdog()} exec "$@" 3<&-`
  const { mark, sharesPipe } = sweeper
  const marked =
    process.platform === 'linux'
      ? `grep -l ${mark}=1 /proc/[0-9]*/environ | cut -d/ -f3`
      : `ps -xEww -o pid=,command= | awk '/${mark}=1( |$)/ { print $1 }'`
  return `${withWatchdog(`kill -9 $(${marked})`)} export ${mark}=1; exec "$@" ${sharesPipe ? '' : '3<&-'}`
}

/** Runs a command in a process group of its own, which ends when the command does. */
export function runProcess(command: Command, sweeper?: Sweeper): Promise<Exit> {
  const { argv, cwd, env, input = '', signal, timeoutMs } = command
  const child = spawn('/bin/sh', ['-c', wrapperScript(sweeper), 'sh', ...argv], {
    cwd,
    env,
    detached: true,
    ...(command.asNobody && { uid: nobody, gid: nobody }),
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  })
  const exit: Exit = { code: 0, stdout: '', stderr: '' }
  collect(child.stdout, 'stdout', exit, command)
  collect(child.stderr, 'stderr', exit, command)
  // A command may exit without reading its input.
  child.stdin.on('error', () => {})
  if (typeof input === 'string') child.stdin.end(input)
  else input.pipe(child.stdin)

  const end = (reason: Exit['ended']) => {
    exit.ended ??= reason
    killGroup(child)
  }
  const abort = () => end('aborted')
  let timer = timeoutMs === undefined ? undefined : setTimeout(end, timeoutMs, 'timed-out')
  signal?.addEventListener('abort', abort)
  if (signal?.aborted) abort()

  return new Promise<Exit>((resolve, reject) => {
    child.on('error', (error) => reject(new CannotRunError(`Could not start ${argv[0]} in ${cwd}: ${error.message}`)))
    child.on('exit', (code) => {
      exit.code = code ?? 137
      killGroup(child)
      sweeper?.sweep()
      if (sweeper?.sharesPipe) (child.stdio[3] as Writable).on('error', () => {}).end()
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
      // A process that left the group can hold the pipes open for ever.
      timer = setTimeout(() => setImmediate(closePipes, child), drainMs)
    })
    child.on('close', () => resolve(exit))
  }).finally(() => clearTimeout(timer))
}

/** Starts a process that runs until its signal, and waits for its output to match `ready`. */
export function startUntilReady(
  command: Pick<Command, 'argv' | 'env' | 'signal'>,
  ready: RegExp,
  describeFailure: (output: string) => string,
): Promise<RegExpExecArray> {
  return new Promise((resolve, reject) => {
    let printed = ''
    const onOutput = (text: string, stream: string) => {
      printed += stream === 'stdout' && printed.length < 10_000 ? text : ''
      const match = ready.exec(printed)
      if (match) resolve(match)
    }
    runProcess({ ...command, cwd: '/', onOutput }).then(
      (exit) => reject(new CannotRunError(describeFailure(outputOf(exit)))),
      reject,
    )
  })
}

function collect(pipe: Readable, stream: 'stdout' | 'stderr', exit: Exit, { onOutput }: Command): void {
  pipe.setEncoding('utf8').on('data', (text: string) => {
    exit[stream] += text
    if (exit[stream].length > 2 * keptCharacters) exit[stream] = exit[stream].slice(-keptCharacters)
    onOutput?.(text, stream)
  })
}

function killGroup({ pid }: ChildProcess): void {
  if (pid !== undefined) killProcess(-pid)
}

function closePipes(child: ChildProcess): void {
  for (const pipe of child.stdio) pipe?.destroy()
}

export function killProcess(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL')
  } catch {
    // It has already gone.
  }
}

/** Whether the shell could not start the program. */
export function didNotStart({ code }: Exit): boolean {
  return code === 126 || code === 127
}

/** Both streams of a finished command, for a message. */
export function outputOf({ stdout, stderr }: Exit): string {
  return [stdout.trim(), stderr.trim()].filter(Boolean).join('\n')
}
