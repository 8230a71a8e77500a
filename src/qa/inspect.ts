import type { Usage } from '../store/index.js'
import { CannotRunError, Interrupted } from '../support/index.js'
import { type QaApp, resetIfUsed } from './app.js'
import { tryFirstPage } from './browser/first-page.js'
import { type QaSession, withQaSession } from './browser/session.js'
import { confirm, isConfirmed, type QaFinding } from './confirm.js'
import { ExplorationLog } from './explorer/exploration-log.js'
import { explore } from './explorer/explore.js'
import type { Criterion } from './models/criteria.js'
import { type CriterionResult, testCriteria } from './models/test-criteria.js'
import type { Testers } from './models/testers.js'
import type { Device } from './replay/format.js'

export interface InspectOptions {
  /** Programs or endpoints. */
  browsers?: string[]
  devices?: Device[]
  jobs?: number
  seed?: number
  timeoutMs?: number
  /** Absent when there is no model or agent. */
  modelTesting?: { testers: Testers; requirements: string; criteria: Criterion[]; maxSteps?: number }
  /** A folder for traces while they are made. Without one, none are. */
  scratch?: string
  signal?: AbortSignal
  onProgress?: (doing: string) => void
}

export interface Inspection {
  outcome: 'passed' | 'failed' | 'blocked'
  /** What kept the app from being judged in full, and whose doing that is. */
  obstacles: { reason: string; by: 'app' | 'login' | 'limit' }[]
  findings: QaFinding[]
  criteria: CriterionResult[]
  explored: {
    pages: number
    actions: number
    untried: number
    devices: Device[]
    refusedOrigins: string[]
    metLogin: boolean
  }
  usage?: Usage
}

/** An agent takes several times as long for a step as a model that is called directly. */
export const defaultTimeoutMs = (isByAgent: boolean): number => (isByAgent ? 30 : 10) * 60_000

/** Looks for bugs in a running app. */
export function inspect(app: QaApp, options: InspectOptions): Promise<Inspection> {
  const { browsers = [], timeoutMs = defaultTimeoutMs(false), signal } = options
  const start = Date.now()
  return withQaSession(app, browsers, signal, async (session) => {
    const timeout = new AbortController()
    const timer = setTimeout(() => timeout.abort(), start + timeoutMs - Date.now())
    timeout.signal.addEventListener('abort', () => void session.pool.close())
    try {
      const over = AbortSignal.any([timeout.signal, ...(signal ? [signal] : [])])
      const inspection = await inspectInSession(session, options, over, (share) => start + share * timeoutMs)
      if (signal?.aborted) throw new Interrupted()
      if (!over.aborted && !session.pool.isUp) throw new CannotRunError('The browser closed before QA was done.')
      return inspection
    } finally {
      clearTimeout(timer)
    }
  })
}

async function inspectInSession(
  session: QaSession,
  options: InspectOptions,
  signal: AbortSignal,
  after: (share: number) => number,
): Promise<Inspection> {
  const { devices = ['desktop', 'phone'], jobs = 3, seed = 1, modelTesting, scratch, onProgress } = options
  const log = new ExplorationLog()
  const obstacles: Inspection['obstacles'] = []
  const end = (findings: QaFinding[], criteria: CriterionResult[], untried: number): Inspection => ({
    outcome: findings.some(isConfirmed) ? 'failed' : obstacles.length > 0 ? 'blocked' : 'passed',
    obstacles,
    findings,
    criteria,
    explored: {
      pages: log.pages.size,
      actions: log.actions,
      untried,
      devices,
      refusedOrigins: [...log.refused].sort(),
      metLogin: log.hasMetLogin,
    },
    usage: modelTesting?.testers.usage,
  })
  const limit = (reason: string) => obstacles.push({ reason, by: 'limit' })

  await resetIfUsed(session.app)
  const obstacle = await tryFirstPage(session)
  if (obstacle && signal.aborted) limit('Time ran out before the first page had loaded.')
  else if (obstacle) obstacles.push(obstacle)
  const untested = (modelTesting?.criteria ?? []).map(
    (one): CriterionResult => ({ ...one, status: 'untested', reason: 'The app could not be entered.' }),
  )
  if (obstacle && !obstacle.isExplorable) return end([], untested, 0)

  const confirmOptions = { jobs, signal, scratch }
  let criteria = untested
  if (modelTesting && !obstacle) {
    onProgress?.('testing the criteria')
    const endingAt = (share: number) =>
      AbortSignal.any([signal, AbortSignal.timeout(Math.max(1, Math.round(after(share) - Date.now())))])
    const signals = { signal: endingAt(0.6), reviewSignal: endingAt(0.75) }
    const { maxSteps = 30 } = modelTesting
    const context = { ...modelTesting, session, log, device: devices[0] as Device, maxSteps, ...signals }
    criteria = await testCriteria(context, confirmOptions)
    for (const reason of new Set(criteria.flatMap((one) => (one.status === 'untested' && one.reason) || [])))
      limit(`Not every criterion was tested. ${reason}`)
    await resetIfUsed(session.app)
  }

  onProgress?.('exploring')
  const until = Date.now() + 0.65 * (after(1) - Date.now())
  const untried = await explore(session, log, { devices, jobs, seed, until, signal })
  const isDown = !obstacle && !signal.aborted && (await tryFirstPage(session))
  onProgress?.('replaying what was seen')
  const found = await confirm(session, log.candidates.all, confirmOptions)
  if (isDown && !signal.aborted)
    obstacles.push({ reason: `The app stopped working while it was explored. ${isDown.reason}`, by: 'app' })
  if (log.pages.size === 0 || found.some(({ isUntried }) => isUntried))
    limit('Time ran out before what was seen could be replayed. Give a longer timeout.')
  return end([...criteria.flatMap(({ finding }) => finding ?? []), ...found], criteria, untried)
}
