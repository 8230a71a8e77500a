// A command that the page starts. It is a process of its own, and all that is known of it lies in the run's folder.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdirSync, openSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { isLocked, stateFolder, tryLock } from '../../store/index.js'
import { assetPath, CannotRunError, clipStart, plainText, readJson, readOrEmpty } from '../../support/index.js'

/** What `--json` prints in place of a result. */
const refusalSchema = z.object({ outcome: z.literal('error'), error: z.string(), run: z.undefined().optional() })
const resultSchema = z.looseObject({ run: z.string() })

/** `atMs` is when it refused, or else when it was started. */
type JobReading =
  | { kind: 'working'; progress: string; atMs: number }
  | { kind: 'stopped'; message: string; atMs: number }
  | { kind: 'ended'; result: unknown }

export class Job {
  readonly #folder: string
  readonly #result: string
  readonly #log: string

  constructor(
    runFolder: string,
    private readonly command: 'resume' | 'take',
  ) {
    this.#folder = join(runFolder, 'jobs', command)
    this.#result = join(this.#folder, 'result.json')
    this.#log = join(this.#folder, 'log.txt')
  }

  get isWorking(): boolean {
    return isLocked(this.#folder)
  }

  /** Changes whenever `read` may give something new. */
  get stamp(): string {
    const sizes = [this.#result, this.#log].map((path) => statSync(path, { throwIfNoEntry: false })?.size)
    return `${this.isWorking} ${sizes}`
  }

  async start(root: string, args: string[]): Promise<void> {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
    // Two servers may be open on one run.
    using starting = tryLock(join(this.#folder, 'starting'))
    if (!starting || this.isWorking) throw new CannotRunError(`A ${this.command} is under way already.`)
    const outputs = [this.#result, this.#log].map((path) => openSync(path, 'w', 0o600))
    // The variable may be relative to the server's own folder.
    const env = { ...process.env, ...(process.env.TIEOFF_HOME && { TIEOFF_HOME: stateFolder() }) }
    const argv = [assetPath('../dist/cli/main.js'), this.command, ...args, '--json']
    const child = spawn(process.execPath, argv, { cwd: root, env, detached: true, stdio: ['ignore', ...outputs] })
    for (const output of outputs) closeSync(output)
    child.unref()
    // The lock is the child's, so it ends with the child.
    if (child.pid !== undefined) tryLock(this.#folder, child.pid)
    await once(child, 'spawn')
  }

  /** Undefined if it was never started. */
  read(): JobReading | undefined {
    const { isWorking } = this
    const atMs = statSync(this.#result, { throwIfNoEntry: false })?.mtimeMs
    if (atMs === undefined) return undefined
    const result = readJson(this.#result, resultSchema)
    if (result) return { kind: 'ended', result }
    const log = plainText(readOrEmpty(this.#log).subarray(-8000).toString()).trim()
    if (isWorking) return { kind: 'working', progress: log.split('\n').at(-1)?.trim() ?? '', atMs }
    const killed = `The command was ended before it had a result. Its log is ${this.#log}.\n${clipStart(log, 2000)}`
    return { kind: 'stopped', message: readJson(this.#result, refusalSchema)?.error ?? killed, atMs }
  }
}
