import { setTimeout as sleep } from 'node:timers/promises'
import type { ProgressOptions } from '../../../engine/index.js'
import { collectAgentSecrets } from '../../../project/index.js'
import { git, gitBytes } from '../../../store/index.js'
import { CannotRunError } from '../../../support/index.js'
import { type Checkpoint, writeCheckpoint } from './checkpoint.js'
import { type CheckpointStorage, StorageError, type StoredCheckpoint } from './storage.js'

/** Somebody else has the attempt now. */
export class Superseded extends CannotRunError {
  constructor() {
    super('Another worker has taken this step over, so the work done here is dropped.')
  }
}

// A shorter value, such as a local database's password, may well be in honest work.
const shortestKey = 16
const [outageMs, pauseMs] = [300_000, 200]

/** A worker's right to add checkpoints to an attempt. It ends the moment that anybody else adds one. */
export class Lease {
  #pending: Promise<void> = Promise.resolve()

  private constructor(
    private readonly storage: CheckpointStorage,
    private readonly attempt: string,
    readonly previousCommit: string,
    public tip: StoredCheckpoint,
    private readonly options: ProgressOptions,
  ) {}

  /** Shuts every earlier try out. Undefined if one of them has finished the activity, and only its answer was lost. */
  static async take(
    storage: CheckpointStorage,
    attempt: string,
    fence: Checkpoint['fence'],
    options: ProgressOptions,
  ): Promise<Lease | undefined> {
    const [epoch, activity, tries] = fence
    for (;;) {
      const tip = await storage.fetch(attempt)
      if (!tip)
        throw new CannotRunError(`${storage.address} lacks this attempt. Is it the same storage on every machine?`)
      const [lastEpoch, lastActivity, lastTries] = tip.checkpoint.fence
      if (lastEpoch === epoch && lastActivity === activity && tip.checkpoint.isDone) return undefined
      const isLater = activity > lastActivity || (activity === lastActivity && tries > lastTries)
      if (lastEpoch !== epoch || !isLater) throw new Superseded()
      const checkpoint = { ...tip.checkpoint, fence, isDone: undefined }
      const commit = await writeCheckpoint(storage.store, checkpoint, tip.commit)
      if (await storage.swap(attempt, tip.commit, commit))
        return new Lease(storage, attempt, tip.commit, { commit, checkpoint }, options)
    }
  }

  /** Adds a checkpoint, after those already asked for. Once one has failed, all do. */
  save(change: (last: Checkpoint) => Partial<Checkpoint>): Promise<void> {
    this.#pending = this.#pending.then(async () => {
      const { commit: last, checkpoint: before } = this.tip
      const checkpoint = { ...before, ...change(before) }
      if (JSON.stringify(checkpoint) === JSON.stringify(before)) return
      const commit = await writeCheckpoint(this.storage.store, checkpoint, last)
      await this.#refuseKeys(last, commit)
      if (!(await this.#swap(last, commit))) throw new Superseded()
      this.tip = { commit, checkpoint }
    })
    return this.#pending
  }

  /** Waits out a short outage of the storage. To give up is to lose a round that has been paid for. */
  async #swap(from: string, to: string): Promise<boolean> {
    const { signal, onProgress } = this.options
    const began = Date.now()
    for (let tries = 1; ; tries++) {
      try {
        return await this.storage.swap(this.attempt, from, to)
      } catch (error) {
        if (!(error instanceof StorageError) || signal?.aborted || Date.now() - began > outageMs) throw error
        if (tries === 1) onProgress?.({ type: 'warning', message: `Waiting for the storage. ${error.message}` })
        await sleep(pauseMs * tries ** 2, undefined, { signal }).catch(() => {})
      }
    }
  }

  /** Journals and the agent's state are masked, but a snapshot cannot be: it would no longer be what was graded. */
  async #refuseKeys(from: string, to: string): Promise<void> {
    const { store } = this.storage
    const keys = collectAgentSecrets({}).filter((key) => key.length >= shortestKey)
    if (keys.length === 0) return
    const listed = await git(['rev-list', '--objects', '--no-object-names', to, `^${from}`], store.options())
    const contents = await gitBytes(['cat-file', '--batch'], store.options({ input: `${listed}\n` }))
    if (!keys.some((key) => contents.includes(key))) return
    throw new CannotRunError(
      "The agent wrote one of this worker's keys into its work, so the round was not stored. Repeat the command to play it again.",
    )
  }
}
