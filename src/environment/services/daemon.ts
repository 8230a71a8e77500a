import { PassThrough } from 'node:stream'
import type { Command, Exit } from '../../sandbox/index.js'

// The shell stays after `start` has returned, since that may have left a server in the background. It reports the exit
// code on stderr, and asks everything to stop when its input ends.
const supervisor = `trap : TERM
exec 4<&0 </dev/null
(read _ <&4; kill -TERM 0) &
(exec /bin/sh -c "$1" 2>&1 4<&-)
echo "exit $?" >&2
while :; do sleep 3600; done`

const keptCharacters = 200_000

export type ServiceLauncher = (command: Omit<Command, 'cwd' | 'env'>) => Promise<Exit>

/** A command that runs until it is stopped. */
export class Daemon {
  log = ''
  /** Set once the command has returned. */
  code: number | undefined
  /** Set if the sandbox did not start. */
  error: unknown
  readonly #input = new PassThrough()
  readonly #killing = new AbortController()
  readonly #ended: Promise<void>

  constructor(launch: ServiceLauncher, script: string, asNobody: boolean) {
    const onOutput = (text: string, stream: string) => {
      const code = stream === 'stderr' ? /^exit (\d+)$/m.exec(text)?.[1] : undefined
      if (code) this.code = Number(code)
      else this.log = (this.log + text).slice(-keptCharacters)
    }
    const argv = ['/bin/sh', '-c', supervisor, 'sh', script]
    this.#ended = launch({ argv, input: this.#input, signal: this.#killing.signal, onOutput, asNobody }).then(
      (exit) => {
        this.code ||= exit.code
      },
      (error) => {
        this.error = error
      },
    )
  }

  askToStop(): void {
    this.#input.end()
  }

  kill(): Promise<void> {
    this.#killing.abort()
    return this.#ended
  }
}
