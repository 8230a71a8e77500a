import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { CheckContext, CheckOutcome } from '../../grading/index.js'
import { CannotRunError, hashOf } from '../../support/index.js'
import { isConfirmed, type QaFinding } from '../confirm.js'
import { defaultTimeoutMs, type Inspection, inspect } from '../inspect.js'
import { type Criterion, writeCriteria } from '../models/criteria.js'
import { providerOf } from '../models/providers.js'
import type { Testers } from '../models/testers.js'
import { namesAgent, openTesters } from '../open-testers.js'
import { criteriaFindings, findingOf, maskFinding, readable, summaryOf } from '../output/report.js'
import type { QaReplay } from '../replay/format.js'
import type { ReplayOutcome } from '../replay/play.js'
import { createAppMask, passwordsIn } from '../secrets.js'
import { playOnBase, replayCase, type SavedReplay, serialiseSavedState } from './replays.js'
import type { ServedApp } from './served-app.js'

interface QaStepContext extends CheckContext {
  task: string
  served: ServedApp
  /** What earlier rounds of this step saved, and how those replays fare now. */
  criteria?: Criterion[]
  replayed: (SavedReplay & { played: ReplayOutcome })[]
}

/** Tests a step's own work in a browser. */
export async function testStep(context: QaStepContext): Promise<CheckOutcome> {
  const { name, replayed } = context
  const unfixed = replayed.filter(({ played }) => played.outcome === 'reproduced')
  if (unfixed.length > 0) return { cases: unfixed.map((saved) => replayCase(name, saved, saved.played)) }

  // A repair may rightly change the page. A replay that diverges does not pass, and what it covered is tested again.
  const passing: SavedReplay[] = replayed
    .filter(({ played }) => played.outcome === 'fixed')
    .map(({ played, ...saved }) => saved)
  const { inspection, criteria, notes } = await inspectWork(context, passing)
  for (const { text, status, replay } of inspection.criteria)
    if (status === 'met' && replay) passing.push({ name: text, criterion: text, replay })
  const proven = await compareWithBase(context, inspection.findings, passing)

  const failing = inspection.findings.filter(isConfirmed).map(({ title, criterion, actual, expected, replay }) => {
    const saved: SavedReplay = { name: criterion ?? readable(title), criterion, replay: replay as QaReplay }
    return { saved, outcome: replayCase(name, saved, { outcome: 'reproduced', actual }, expected) }
  })
  const isUndecided = ({ criterion }: SavedReplay) =>
    inspection.criteria.some(({ text, status }) => text === criterion && status === 'unchecked')
  for (const { played, ...saved } of replayed.filter(isUndecided))
    failing.push({ saved, outcome: replayCase(name, saved, played) })
  const failure = inspection.obstacles.find(({ by }) => by === 'app')?.reason ?? context.served.failure()
  const isClean = failure === undefined && failing.length === 0
  const reason = inspection.obstacles[0]?.reason.replace(/Give --user.*/, 'Set "qa.user" and TIEOFF_QA_PASSWORD.')
  if (isClean && reason) throw new CannotRunError(`\`${name}\` could not judge the step. ${reason}`)

  const unproven = criteria?.find(({ text }) => !proven.has(text))
  if (isClean && unproven)
    notes.push(`\`${name}\` does not verify the step: no replay failed before and passes now for "${unproven.text}"`)
  return {
    failure,
    cases: isClean ? [{ name, verifies: criteria !== undefined && !unproven }] : failing.map(({ outcome }) => outcome),
    findings: collectFindings(context, inspection),
    notes,
    seal: serialiseSavedState({ format: 1, criteria, replays: [...passing, ...failing.map(({ saved }) => saved)] }),
  }
}

/** Turns the findings that the step's base shows too into advice, and gives the criteria whose replays did not pass there. */
async function compareWithBase(context: QaStepContext, findings: QaFinding[], passing: SavedReplay[]) {
  const confirmed = findings.filter(isConfirmed)
  // A criterion is about the change, so of course it fails on the start tree too.
  const generalFaults = confirmed.filter(({ criterion }) => !criterion)
  const proofs = generalFaults.length < confirmed.length ? [] : passing.filter(({ criterion }) => criterion)
  const replays = [...generalFaults, ...proofs].map(({ replay }) => replay as QaReplay)
  const before = await playOnBase(context, replays)
  for (const old of generalFaults.filter(({ replay }) => before.get(replay as QaReplay) === 'reproduced'))
    old.doubt = 'The tree that the step started from shows it too.'
  return new Set(proofs.filter(({ replay }) => before.get(replay) !== 'fixed').map(({ criterion }) => criterion))
}

async function inspectWork(context: QaStepContext, passing: SavedReplay[]) {
  const { chain, runtime, author, owner, served, task } = context
  const settings = chain.settings.qa ?? {}
  const { devices, timeoutMs = defaultTimeoutMs(namesAgent(settings)) } = settings
  const { signal, sandboxPolicy } = runtime
  const requirements = `${chain.steps.find(({ id }) => id === owner)?.request}\n\nWhat to try: ${task}`
  served.app.secrets = passwordsIn(requirements)
  const mask = (text: string) => createAppMask(served.app)(text)
  const avoid = providerOf(author ?? `${chain.settings.model} ${chain.settings.agent}`)
  const reach = { unseen: sandboxPolicy.hidden, allow: sandboxPolicy.allow, noSandbox: context.noSandbox }
  const testers = await openTesters({ ...settings, ...reach, avoid, step: owner }, mask)
  const criteria =
    testers && (context.criteria ?? (await writeChangeCriteria(context, testers, requirements, timeoutMs)))
  const open = criteria?.filter(({ text }) => !passing.some(({ criterion }) => criterion === text)) ?? []
  const modelTesting = testers && { testers, requirements, criteria: open }
  const onProgress = (doing: string) => runtime.onActivity(`qa: ${doing}`)
  const inspection = await inspect(served.app, { modelTesting, devices, timeoutMs, signal, onProgress })
  const lost = context.replayed.filter(({ played, criterion }) => played.outcome === 'diverged' && !criterion)
  const notes = [
    `\`${context.name}\`: ${summaryOf(inspection, testers).join(' ').replace('--origin', '"qa.origins"')}`,
    ...lost.map(
      ({ name }) => `The replay of "${name}" no longer fits the page, so it was dropped and the app explored again.`,
    ),
  ]
  return { inspection, criteria, notes: notes.map(mask) }
}

async function writeChangeCriteria(
  { name, runtime }: QaStepContext,
  testers: Testers,
  requirements: string,
  timeoutMs: number,
) {
  const written = await writeCriteria(testers, requirements, { isChange: true, timeoutMs, signal: runtime.signal })
  if (written.outage !== undefined) throw new CannotRunError(`\`${name}\` could not judge the step. ${written.outage}`)
  return written.criteria
}

function collectFindings({ folder, served }: QaStepContext, { findings, criteria }: Inspection) {
  const savePicture = ({ evidence }: QaFinding) => {
    if (!folder || !evidence?.screenshot) return undefined
    const path = `qa/${hashOf(Buffer.from(evidence.screenshot).toString('base64'))}.png`
    mkdirSync(join(folder, 'qa'), { recursive: true })
    writeFileSync(join(folder, path), evidence.screenshot)
    return path
  }
  const all = [...findings.map((found) => findingOf(found, savePicture(found))), ...criteriaFindings(criteria)]
  return all.map((finding) => maskFinding(finding, createAppMask(served.app)))
}
