import { readFileSync } from 'node:fs'
import { journalIn } from '../../engine/runs.js'
import { attemptIn, type PlannedAttempt } from '../../store/benchmark.js'
import {
  addBlob,
  type Checkpoint,
  captureAttempt,
  commitOf,
  journalName,
  layAttempt,
  readBlob,
  writeCheckpoint,
} from './checkpoint.js'
import type { Storage, Tip } from './storage.js'

/** Keeps an attempt's folder in `--out` in step with the storage. Only `tieoff bench` writes there, never a worker. */
export class AttemptRecord {
  readonly #folder: string
  #files: Checkpoint['files'] = {}
  #sitting = 0

  constructor(
    private readonly storage: Storage,
    private readonly out: string,
    private readonly planned: PlannedAttempt,
  ) {
    this.#folder = attemptIn(out, planned.id)
  }

  /**
   * Takes in what workers stored after an earlier command had gone, and shuts those workers out. Returns the number of the
   * new sitting. `chain` is the tree of the chain's parcel.
   */
  async open(chain: string): Promise<number> {
    const { storage } = this
    const { store } = storage
    const { id, forks } = this.planned
    const lead = forks && (await addBlob(store, readFileSync(journalIn(attemptIn(this.out, forks)))))
    for (;;) {
      const [tip, laid] = await Promise.all([storage.fetch(id), storage.laid(id)])
      this.#files = captureAttempt(store, this.#folder)
      if (tip && tip.commit !== laid?.commit && (await this.#isAhead(tip))) await this.#lay(tip)
      this.#sitting = (tip?.checkpoint.fence[0] ?? 0) + 1
      const luggage = await this.#luggageOf(tip ?? laid, lead)
      const checkpoint: Checkpoint = { fence: [this.#sitting, 0, 0], files: this.#files, chain, lead, ...luggage }
      // A chain's attempts begin at one commit, so that git sends its files once.
      const commit = await writeCheckpoint(store, checkpoint, tip?.commit ?? commitOf(store, chain, 'A chain'))
      if (!(await storage.swap(id, tip?.commit, commit))) continue
      await storage.markLaid(id, commit)
      return this.#sitting
    }
  }

  /** False if another `tieoff bench` has taken the attempt up. */
  async update(): Promise<boolean> {
    const tip = await this.storage.fetch(this.planned.id)
    if (tip?.checkpoint.fence[0] !== this.#sitting) return false
    await this.#lay(tip)
    return true
  }

  async #lay({ commit, checkpoint }: Tip): Promise<void> {
    await layAttempt(this.storage.store, this.#folder, checkpoint.files, this.#files)
    this.#files = checkpoint.files
    await this.storage.markLaid(this.planned.id, commit)
  }

  /** The folder wins where it has gone its own way, as it does when the local pool goes on with it. */
  async #isAhead({ checkpoint }: Tip): Promise<boolean> {
    const [ours, theirs] = [this.#files[journalName], checkpoint.files[journalName]]
    if (!ours || !theirs) return theirs !== undefined
    const [past, whole] = await Promise.all([readBlob(this.storage.store, ours), readBlob(this.storage.store, theirs)])
    return whole.subarray(0, past.length).equals(past)
  }

  /** Luggage belongs to the journal that it was stored with. A new fork gets its lead's. */
  async #luggageOf(tip: Tip | undefined, lead?: string): Promise<Pick<Checkpoint, 'luggage' | 'forkLuggage'>> {
    const journal = this.#files[journalName]
    const source = journal ? tip : this.planned.forks && (await this.storage.laid(this.planned.forks))
    if (!source || source.checkpoint.files[journalName] !== (journal ?? lead)) return {}
    const { luggage, forkLuggage } = source.checkpoint
    return journal ? { luggage, forkLuggage } : { luggage: forkLuggage }
  }
}
