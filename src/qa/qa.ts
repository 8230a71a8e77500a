import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { InputError, removePath } from '../support/index.js'
import { findSourceFolders } from './agent/tester-sandbox.js'
import type { QaApp } from './app.js'
import { withQaSession } from './browser/session.js'
import { BrowserVisit } from './browser/visit.js'
import { type AppOptions, createApp, readReplay } from './inputs.js'
import { defaultTimeoutMs, type InspectOptions, inspect } from './inspect.js'
import { type Criterion, writeCriteria } from './models/criteria.js'
import type { ModelPoolOptions } from './models/model-pool.js'
import { dataRule, readSnapshot } from './models/snapshot.js'
import type { Testers } from './models/testers.js'
import { namesAgent, openTesters, type TestersOptions } from './open-testers.js'
import { OutFolder } from './output/folder.js'
import { readable } from './output/report.js'
import { writeFindings } from './output/write-findings.js'
import { performStep } from './replay/perform.js'
import { play } from './replay/play.js'
import { createAppMask, loginIn, passwordsIn } from './secrets.js'

export interface QaOptions
  extends AppOptions,
    Omit<TestersOptions, 'step'>,
    Pick<ModelPoolOptions, 'maxTokens'>,
    Omit<InspectOptions, 'modelTesting' | 'scratch'> {
  /** The text of the requirements. */
  requirements?: string
  /** The most tool calls for one criterion. */
  maxSteps?: number
  /** The folder for the findings. */
  out: string
}

const longestRequirements = 100_000

/** Looks for bugs in the app at `url`, and writes each with its evidence to `out`. */
export async function qa(url: string, options: QaOptions) {
  const isByAgent = namesAgent(options)
  const { requirements = '', models = [], agentArgs = [], timeoutMs = defaultTimeoutMs(isByAgent) } = options
  if (isByAgent && models.length > 0)
    throw new InputError('An agent tests with one model. Give --model once, or not at all.')
  if (!isByAgent && agentArgs.length > 0)
    throw new InputError('Arguments after -- are for --agent. Name one, or leave them out.')
  if ((isByAgent || models.length > 0) && requirements.length > longestRequirements)
    throw new InputError(
      `The requirements are longer than ${longestRequirements} characters. Split them, and test each part.`,
    )
  if (options.budget !== undefined && models.length > 0 && !options.prices)
    throw new InputError('--budget needs --prices, since providers report tokens and not dollars.')
  const given = { ...createApp(url, options), secrets: passwordsIn(requirements) }
  const app = given.password === undefined && !given.saved ? { ...given, ...loginIn(requirements) } : given
  const mask = (text: string) => createAppMask(app)(text)
  const own = [options.out, options.login ?? [], options.unseen ?? []].flat().map((path) => resolve(path))
  const unseen = isByAgent ? [...(await findSourceFolders(process.cwd())), ...own] : []
  const testers = await openTesters({ ...options, unseen }, mask)
  const out = new OutFolder(options.out)
  const end = Date.now() + timeoutMs
  const scratch = mkdtempSync(join(tmpdir(), 'tieoff-qa-'))
  try {
    const basis = testers && !requirements.trim() ? await describeFirstPage(app, testers, options) : requirements
    const { criteria, outage } =
      testers && basis ? await saveCriteria(testers, out, { ...options, requirements: basis, timeoutMs }) : {}
    const modelTesting = testers && criteria && { testers, requirements: basis, criteria, maxSteps: options.maxSteps }
    const leftMs = Math.max(1, end - Date.now())
    const inspection = await inspect(app, { ...options, modelTesting, scratch, timeoutMs: leftMs })
    const isUnjudged = testers && !inspection.criteria.some(({ status }) => status === 'met' || status === 'broken')
    if (isUnjudged && (outage || inspection.obstacles.length === 0)) {
      const reason = `The requirements were not judged. ${outage ?? 'No criterion could be decided by a replay.'}`
      inspection.obstacles.push({ reason, by: 'limit' })
      if (inspection.outcome === 'passed') inspection.outcome = 'blocked'
    }
    return writeFindings({ ...inspection, usage: testers?.usage }, { app, out, testers, mask })
  } finally {
    removePath(scratch)
  }
}

/** With no requirements, all that is known of an app is its first page. Empty if that cannot be entered. */
function describeFirstPage(app: QaApp, { partSize }: Testers, { browsers = [], signal }: QaOptions): Promise<string> {
  return withQaSession(app, browsers, signal, (session) =>
    BrowserVisit.during(session, 'desktop', session.paces.quick, async (visit) => {
      await performStep(visit, { do: 'open', path: '' })
      await visit.loadedView()
      return `None were written, so all criteria are implied. ${dataRule}\n\n${await readSnapshot(visit, partSize)}`
    }).catch(() => ''),
  )
}

/** The criteria are on disk before any page is opened, and nothing changes them afterwards. */
async function saveCriteria(
  testers: Testers,
  out: OutFolder,
  { requirements, timeoutMs, signal, onProgress }: QaOptions & { requirements: string; timeoutMs: number },
): Promise<{ criteria?: Criterion[]; outage?: string }> {
  onProgress?.('writing the criteria')
  const written = await writeCriteria(testers, requirements, { timeoutMs, signal })
  if (written.criteria) out.writeJson('criteria.json', { format: 1, criteria: written.criteria })
  return written
}

/** Plays a finding's replay against the app at `url`. */
export async function replay(file: string, url: string, options: AppOptions & { browsers?: string[] } = {}) {
  const [recorded, app] = [readReplay(file), createApp(url, options)]
  const played = await withQaSession(app, options.browsers ?? [], options.signal, (session) => play(session, recorded))
  const mask = (text: string) => createAppMask(app)(readable(text))
  if (played.outcome === 'reproduced') played.actual = mask(played.actual)
  if (played.outcome === 'diverged') played.reason = mask(played.reason)
  return { ...played, title: mask(recorded.title) }
}
