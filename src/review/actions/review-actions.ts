import { basename } from 'node:path'
import { listWaitingQuestions, type PlanChoice } from '../../ask/index.js'
import { hasExaminations } from '../../project/index.js'
import type { ActionResult, ActionStates, ReviewAction } from '../../report/index.js'
import { type Run, readRun } from '../../run/index.js'
import { InputError, messageOf, plainText, rememberLast } from '../../support/index.js'
import { pin, reply } from './answering.js'
import { Apps } from './apps.js'
import { decide, findSeenWork } from './deciding.js'
import { Job } from './job.js'
import { isRefusal, unlessRefused } from './refusal.js'
import { readResume, startResume } from './resuming.js'
import { Taking } from './taking.js'

export interface ReviewedProject {
  root: string
  /** The run's folder. Without one, there are only the examiner's questions. */
  folder?: string
  /** The plan whose questions are shown where there is no run. */
  plan?: string
}

const watchMs = 300

/** Does what the page's buttons ask for, one thing at a time. */
export class ReviewActions {
  readonly #apps = new Apps()
  readonly #run: { folder: string; resume: Job; taking: Taking } | undefined
  readonly #choice: PlanChoice
  readonly #pending = new Map<string, Promise<ActionResult>>()
  readonly #timer: NodeJS.Timeout
  readonly #readQuestions = rememberLast(
    async (_version: string) => {
      const { root } = this.project
      return hasExaminations(root) ? listWaitingQuestions(root, this.#choice).catch(unlessRefused([])) : []
    },
    (version) => version,
  )
  #queue: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly project: ReviewedProject,
    private readonly onChange: () => void,
  ) {
    const { folder, plan } = project
    this.#run = folder ? { folder, resume: new Job(folder, 'resume'), taking: new Taking(folder) } : undefined
    this.#choice = folder ? { run: basename(folder) } : { plan }
    // A job may be an earlier server's, so there is no child process to listen to.
    let stamp = this.#stamp
    this.#timer = setInterval(() => {
      const before = stamp
      stamp = this.#stamp
      if (stamp !== before) onChange()
    }, watchMs).unref()
  }

  /** An action that is asked for again before it is done, as by a double click, is done once. */
  perform(action: ReviewAction): Promise<ActionResult> {
    const key = JSON.stringify(action)
    const result = this.#pending.get(key) ?? this.#queue.then(() => this.#answer(action))
    if (!this.#pending.has(key)) this.#queue = result.catch(() => {}).finally(() => this.#pending.delete(key))
    this.#pending.set(key, result)
    return result
  }

  /**
   * The questions take the whole plan to find, so they are kept until `planVersion` differs.
   * With `isBrief`, Take and the apps are left out, which takes most of the time away.
   */
  async read(planVersion: string, isBrief = false): Promise<ActionStates> {
    const asked = this.#readQuestions(planVersion)
    if (!this.#run) return { apps: new Map(), questions: await asked }
    const run = readRun(this.#run.folder)
    const [questions, take, apps] = await Promise.all([
      asked,
      isBrief ? undefined : this.#run.taking.read(),
      isBrief ? new Map() : this.#apps.read(run).catch(unlessRefused(new Map())),
    ])
    return { resume: readResume(run, this.#run.resume), take, apps, questions }
  }

  /** Stops the apps. A resume or a take goes on. */
  async close(): Promise<void> {
    clearInterval(this.#timer)
    await this.#queue
    await this.#apps.close()
  }

  get #stamp(): string {
    return [this.#run?.resume.stamp, this.#run?.taking.job.stamp, this.#apps.stamp].join()
  }

  async #answer(action: ReviewAction): Promise<ActionResult> {
    try {
      return { isDone: true, message: plainText(await this.#dispatch(action)) }
    } catch (error) {
      if (!isRefusal(error)) throw error
      return { isDone: false, message: plainText(messageOf(error)) }
    } finally {
      this.onChange()
    }
  }

  async #dispatch(action: ReviewAction): Promise<string> {
    if (action.action === 'reply') return reply(this.project.root, this.#choice, action)
    const run = this.#run && readRun(this.#run.folder)
    if (!this.#run || run?.state.started.run !== action.run)
      throw new InputError(`This page is not about run ${action.run}, so nothing was done. Load it again.`)
    switch (action.action) {
      case 'pin':
        return pin(run.folder, action)
      case 'take':
        return this.#run.taking.start(action.seen, action.withTests !== undefined)
      case 'resume':
        return this.#resume(run, this.#run.resume)
      case 'open-app':
        await this.#apps.open(run, action.step, findSeenWork(run, action))
        return 'The app is starting.'
      case 'close-app':
        await this.#apps.close((step) => step === action.step)
        return 'The app is stopped.'
      default:
        return decide(run, action)
    }
  }

  async #resume(run: Run, job: Job): Promise<string> {
    if (!run.isLive) await this.#apps.close((_, { blocksRun }) => blocksRun)
    return startResume(run, job)
  }
}
