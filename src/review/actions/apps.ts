import { once } from 'node:events'
import { type Progress, type StepWork, stateOfStep } from '../../engine/index.js'
import { readPlanText } from '../../plan/index.js'
import { readPlanOfRun } from '../../project/index.js'
import type { AppState } from '../../report/index.js'
import { findSharedPort, findStepApp, type Run, type ServedStep, withStepApp } from '../../run/index.js'
import { messageOf, rememberLast } from '../../support/index.js'

interface OpenApp {
  tree: string
  state: AppState
  served?: ServedStep
  /** Whether it holds a port of the machine that the run's checks need. */
  blocksRun: boolean
  stopping: AbortController
  ended?: Promise<void>
}

/** The steps' apps that this server has started. Their sandboxes end with its process, however that ends. */
export class Apps {
  readonly #open = new Map<string, OpenApp>()
  readonly #hasApp = new Map<string, boolean>()
  readonly #readPlan = rememberLast(
    readPlanOfRun,
    ({ started, launch }) => `${launch.sequence} ${readPlanText(started.plan)}`,
  )

  /** Changes whenever `read` may give something new. */
  get stamp(): string {
    return JSON.stringify([...this.#open].map(([step, app]) => [step, stateOf(app)]))
  }

  async open(run: Run, step: string, work: StepWork): Promise<void> {
    const earlier = this.#open.get(step)
    if (earlier?.tree === work.tree && stateOf(earlier).kind !== 'failed') return
    await this.close((id) => id === step)
    const blocksRun = findSharedPort(run.state, readPlanOfRun(run.state)) !== undefined
    const stopping = new AbortController()
    const app: OpenApp = { tree: work.tree, state: { kind: 'starting', progress: '' }, blocksRun, stopping }
    const { signal } = stopping
    const onProgress = (progress: Progress) => {
      if (progress.type === 'doing' && !app.served) app.state = { kind: 'starting', progress: progress.activity }
    }
    this.#open.set(step, app)
    app.ended = withStepApp(run, work, { signal, onProgress }, async (served) => {
      app.served = served
      app.state = { kind: 'running', url: served.url }
      if (!signal.aborted) await once(signal, 'abort')
    }).catch((error) => {
      app.state = { kind: 'failed', message: messageOf(error) }
    })
  }

  async close(isChosen: (step: string, app: OpenApp) => boolean = () => true): Promise<void> {
    const chosen = [...this.#open].filter(([step, app]) => isChosen(step, app))
    for (const [step, { stopping }] of chosen) {
      this.#open.delete(step)
      stopping.abort()
    }
    await Promise.all(chosen.map(([, { ended }]) => ended))
  }

  async read({ folder, state }: Run): Promise<Map<string, AppState>> {
    // A link must never lead to other work than its card shows.
    await this.close((step, { tree }) => stateOfStep(state, step).work?.tree !== tree)
    const works = state.launch.outline.steps.flatMap(({ id, tasks }) => {
      const { work } = stateOfStep(state, id)
      return work && tasks.length > 0 && !state.launch.attended ? { id, work } : []
    })
    const states = new Map<string, AppState>()
    if (works.length === 0) return states
    const plan = this.#readPlan(state)
    for (const { id, work } of works) {
      const key = JSON.stringify([work.tree, plan.chain.settings.services])
      if (!this.#hasApp.has(key)) this.#hasApp.set(key, (await findStepApp(folder, plan, work)) !== undefined)
      const app = this.#open.get(id)
      states.set(id, app ? stateOf(app) : { kind: this.#hasApp.get(key) ? 'stopped' : 'unavailable' })
    }
    return states
  }
}

function stateOf({ state, served }: OpenApp): AppState {
  const message = served?.failure()
  return message ? { kind: 'failed', message } : state
}
