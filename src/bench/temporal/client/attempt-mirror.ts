import { readFileSync } from 'node:fs'
import { journalPath } from '../../../run/index.js'
import { attemptFolder, type PlannedAttempt } from '../../../store/index.js'
import {
  addBlob,
  type Checkpoint,
  captureAttempt,
  journalName,
  readBlob,
  restoreAttempt,
  writeCheckpoint,
  writeCommit,
} from '../storage/checkpoint.js'
import type { CheckpointStorage, StoredCheckpoint } from '../storage/storage.js'

/** Keeps an attempt's folder in `--out` in step with the storage. Only `tieoff bench` writes there, never a worker. */
export class AttemptMirror {
  readonly #folder: string
  #files: Checkpoint['files'] = {}
  #epoch = 0

  constructor(
    private readonly storage: CheckpointStorage,
    private readonly out: string,
    private readonly planned: PlannedAttempt,
  ) {
    this.#folder = attemptFolder(out, planned.id)
  }

  /**
   * Takes in what workers stored after an earlier command had gone, and shuts those workers out. Returns the new
   * epoch. `chain` is the tree of the chain's bundle.
   */
  async open(chain: string): Promise<number> {
    const { storage } = this
    const { store } = storage
    const { id, forks } = this.planned
    const lead = forks && (await addBlob(store, readFileSync(journalPath(attemptFolder(this.out, forks)))))
    for (;;) {
      const [tip, mirrored] = await Promise.all([storage.fetch(id), storage.lastMirrored(id)])
      this.#files = captureAttempt(store, this.#folder)
      if (tip && tip.commit !== mirrored?.commit && (await this.#isAhead(tip))) await this.#copyToFolder(tip)
      this.#epoch = (tip?.checkpoint.fence[0] ?? 0) + 1
      const archives = await this.#findArchives(tip ?? mirrored, lead)
      const checkpoint: Checkpoint = { fence: [this.#epoch, 0, 0], files: this.#files, chain, lead, ...archives }
      // A chain's attempts begin at one commit, so that git sends its files once.
      const commit = await writeCheckpoint(store, checkpoint, tip?.commit ?? writeCommit(store, chain, 'A chain'))
      if (!(await storage.swap(id, tip?.commit, commit))) continue
      await storage.markMirrored(id, commit)
      return this.#epoch
    }
  }

  /** False if another `tieoff bench` has opened the attempt since. */
  async update(): Promise<boolean> {
    const tip = await this.storage.fetch(this.planned.id)
    if (tip?.checkpoint.fence[0] !== this.#epoch) return false
    await this.#copyToFolder(tip)
    return true
  }

  async #copyToFolder({ commit, checkpoint }: StoredCheckpoint): Promise<void> {
    await restoreAttempt(this.storage.store, this.#folder, checkpoint.files, this.#files)
    this.#files = checkpoint.files
    await this.storage.markMirrored(this.planned.id, commit)
  }

  /** The folder wins where it has gone its own way, as it does when the local pool goes on with it. */
  async #isAhead({ checkpoint }: StoredCheckpoint): Promise<boolean> {
    const [ours, theirs] = [this.#files[journalName], checkpoint.files[journalName]]
    if (!ours || !theirs) return theirs !== undefined
    const [past, whole] = await Promise.all([readBlob(this.storage.store, ours), readBlob(this.storage.store, theirs)])
    return whole.subarray(0, past.length).equals(past)
  }

  /** An archive of the agent's state belongs to the journal that it was stored with. A new fork gets its lead's. */
  async #findArchives(tip: StoredCheckpoint | undefined, lead?: string): Promise<Partial<Checkpoint>> {
    const journal = this.#files[journalName]
    const source = journal ? tip : this.planned.forks && (await this.storage.lastMirrored(this.planned.forks))
    if (!source || source.checkpoint.files[journalName] !== (journal ?? lead)) return {}
    const { checkpoint } = source
    if (!journal) return { luggage: checkpoint.forkLuggage }
    return { luggage: checkpoint.luggage, forkLuggage: checkpoint.forkLuggage }
  }
}
