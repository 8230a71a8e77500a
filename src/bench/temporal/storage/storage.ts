import { setTimeout as sleep } from 'node:timers/promises'
import { askGit, type GitExit, git, type Store, tryGit } from '../../../store/index.js'
import { CannotRunError, clip, hashOf, oneLine } from '../../../support/index.js'
import { type Checkpoint, readCheckpoint } from './checkpoint.js'

export interface StoredCheckpoint {
  commit: string
  checkpoint: Checkpoint
}

/** The storage is out of reach, which may pass. */
export class StorageError extends CannotRunError {}

const pausesMs = [200, 2000]
const noStalling = { GIT_HTTP_LOW_SPEED_LIMIT: '1', GIT_HTTP_LOW_SPEED_TIME: '120' }
const describeExit = ({ stdout, stderr }: GitExit) => clip(oneLine(`${stderr} ${stdout}`), 400)

/**
 * A git repository that every machine can reach, with one ref for each attempt. A ref moves only if it still is where its
 * writer last saw it, and git checks that under its own lock. All fencing rests on this.
 */
export class CheckpointStorage {
  constructor(
    /** This machine's own objects. */
    readonly store: Store,
    readonly address: string,
    private readonly benchmark = '',
  ) {}

  async check(): Promise<void> {
    const exit = await this.#git(['ls-remote', '--', this.address, 'HEAD'])
    if (exit.code !== 0) throw this.#error('read', exit)
  }

  /** Brings an attempt's latest checkpoint into the store. */
  async fetch(attempt: string): Promise<StoredCheckpoint | undefined> {
    // A pattern, because git takes a missing ref for an error.
    const refspec = `+${this.#refPrefix('tieoff', attempt)}/*:${this.#refPrefix('fetched', attempt)}/*`
    const quietly = ['--quiet', '--prune', '--no-tags', '--no-auto-gc', '--no-recurse-submodules']
    await this.#retry('read', () => this.#git(['fetch', ...quietly, '--', this.address, refspec]))
    return this.#read(`${this.#refPrefix('fetched', attempt)}/tip`)
  }

  /** Moves an attempt from one checkpoint to the next. False if somebody else has moved it. */
  async swap(attempt: string, from: string | undefined, to: string): Promise<boolean> {
    const ref = `${this.#refPrefix('tieoff', attempt)}/tip`
    const lease = `--force-with-lease=${ref}:${from ?? ''}`
    let isOvertaken = false
    await this.#retry('write to', async () => {
      const exit = await this.#git(['push', '--porcelain', '--no-signed', lease, '--', this.address, `${to}:${ref}`])
      // Another worker would pay for the round again, only to be told the same.
      if (exit.stdout.includes('hook declined)'))
        throw new CannotRunError(`${this.address} declined a checkpoint. Give another --remote. ${describeExit(exit)}`)
      isOvertaken = exit.stdout.includes('(stale info)')
      return isOvertaken ? { ...exit, code: 0 } : exit
    })
    return !isOvertaken
  }

  /** The checkpoint that was last written into the benchmark's folder. */
  lastMirrored(attempt: string): Promise<StoredCheckpoint | undefined> {
    return this.#read(this.#refPrefix('laid', attempt))
  }

  async markMirrored(attempt: string, commit: string): Promise<void> {
    await git(['update-ref', this.#refPrefix('laid', attempt), commit], this.store.options())
  }

  async #read(ref: string): Promise<StoredCheckpoint | undefined> {
    const commit = await askGit(['rev-parse', '--quiet', '--verify', ref], this.store.options())
    return commit ? { commit, checkpoint: await readCheckpoint(this.store, commit) } : undefined
  }

  #refPrefix(kind: string, attempt: string): string {
    return `refs/${kind}/${this.benchmark}/${hashOf(attempt)}`
  }

  /** With the user's own git settings, which say how to log in. */
  #git(args: string[]): Promise<GitExit> {
    return tryGit(args, { cwd: this.store.folder, env: { ...noStalling, GIT_DIR: this.store.folder } })
  }

  async #retry(verb: string, run: () => Promise<GitExit>): Promise<void> {
    let exit = await run()
    for (const pauseMs of pausesMs) if (exit.code !== 0) exit = await sleep(pauseMs).then(run)
    if (exit.code !== 0) throw this.#error(verb, exit)
  }

  #error(verb: string, exit: GitExit): StorageError {
    return new StorageError(
      `Could not ${verb} ${this.address}. Every machine needs the --out folder at the same path, or a --remote that it can push to. ${describeExit(exit)}`,
    )
  }
}
