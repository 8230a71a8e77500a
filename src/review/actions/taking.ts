import { acceptedSteps } from '../../engine/index.js'
import type { TakeState } from '../../report/index.js'
import {
  listSealedTestsToAdd,
  type Run,
  readRunToTake,
  readTakeOffer,
  refuseUnseenTake,
  seenTake,
  type TakeOffer,
  type TakeResult,
  whyTakeMustWait,
} from '../../run/index.js'
import { readSettledHead } from '../../store/index.js'
import { CannotRunError, InputError, isFolder, messageOf } from '../../support/index.js'
import { Job } from './job.js'
import { isRefusal } from './refusal.js'

export class Taking {
  readonly job: Job
  /** Finding the offer takes many git commands, and the page is drawn again on each event of the run. */
  #known: { key: string; offer: Promise<[TakeOffer, string[]]> } | undefined

  constructor(private readonly folder: string) {
    this.job = new Job(folder, 'take')
  }

  async start(seen: string, withTests: boolean): Promise<string> {
    const run = readRunToTake(this.folder)
    const { root, run: id } = run.state.started
    const reason = whyTakeMustWait(run)
    if (reason) throw new CannotRunError(reason)
    // The command checks again under its lock.
    const head = await readHead(run)
    refuseUnseenTake(run.state, head, seen)
    await this.job.start(root, ['--run', id, '--seen', seen, ...(withTests ? ['--with-tests'] : [])])
    return `Taking the work onto ${head.branch ?? 'the detached HEAD'}. That goes on if you close this page.`
  }

  async read(): Promise<TakeState | undefined> {
    const run = readRunToTake(this.folder)
    const { state } = run
    if (state.voided || state.launch.attended || !acceptedSteps(state).some(({ commit }) => commit)) return undefined
    // In this order, a take that has ended is never shown beside the branch as it was before.
    const reading = this.job.read()
    try {
      const [offer, tests] = await this.#readOffer(run)
      const { seen, head, missing, present } = offer
      const job = reading?.kind === 'ended' ? { ...reading, result: reading.result as TakeResult } : reading
      const shown = job && isCurrent(job, offer, tests) ? job : undefined
      return { seen, branch: head.branch, missing, present, tests, obstacle: whyTakeMustWait(run), job: shown }
    } catch (error) {
      this.#known = undefined
      if (!isRefusal(error)) throw error
      return { seen: '', missing: [], present: [], tests: [], obstacle: messageOf(error) }
    }
  }

  async #readOffer(run: Run): Promise<[TakeOffer, string[]]> {
    const head = await readHead(run)
    const key = `${seenTake(run.state, head)} ${head.commit}`
    if (this.#known?.key !== key)
      this.#known = { key, offer: Promise.all([readTakeOffer(run), listSealedTestsToAdd(run.folder)]) }
    return this.#known.offer
  }
}

function readHead({ state: { started } }: Run) {
  if (isFolder(started.root)) return readSettledHead(started.root)
  throw new InputError(`This run's repository, ${started.root}, is gone. Put it back there.`)
}

/** A result holds until the branch moves, or more work is accepted. */
function isCurrent(job: NonNullable<TakeState['job']>, { head, missing }: TakeOffer, tests: string[]): boolean {
  if (job.kind !== 'ended') return job.kind === 'working' || missing.length + tests.length > 0
  const { outcome, commit, branch } = job.result
  const isRefused = outcome === 'conflict' || outcome === 'failed'
  return commit === (head.commit ?? null) && branch === (head.branch ?? null) && (isRefused || missing.length === 0)
}
