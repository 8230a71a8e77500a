import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Grader } from '../../grading/assignment.js'
import type { CaseOutcome, CheckOutcome, Occasion } from '../../grading/judge.js'
import type { Stage } from '../../grading/stage.js'
import { CannotRunError } from '../../support/errors.js'
import { hashOf } from '../../support/hash.js'
import { isConfirmed, type Tried } from '../confirm.js'
import { type Inspection, inspect } from '../inspect.js'
import { type Criterion, writeCriteria } from '../models/criteria.js'
import { providerOf } from '../models/providers.js'
import { criteriaFindings, findingOf, masked, readable, summaryOf } from '../output/report.js'
import type { Replay } from '../replay/format.js'
import type { Played } from '../replay/play.js'
import { maskFor } from '../secrets.js'
import { feedbackOn, playOnBase } from './replays.js'
import { type Kept, sealOf } from './sealed.js'
import type { ServedApp } from './served-app.js'

export interface Work {
  /** The check's name. */
  name: string
  task: string
  grader: Grader
  stage: Stage
  occasion: Occasion
  served: ServedApp
  /** What earlier rounds of this step sealed, and how those replays fare now. */
  criteria?: Criterion[]
  replayed: (Kept & { played: Played })[]
}

/** Judges a step's own work. */
export async function judgeWork(work: Work): Promise<CheckOutcome> {
  const { name, grader, stage, occasion, replayed } = work
  const caseOf = (kept: Kept, failure?: string): CaseOutcome => ({
    name: `${name} > ${kept.name}`,
    failure,
    verifies: false,
  })
  const unmended = replayed.filter(({ played }) => played.outcome === 'reproduced')
  if (unmended.length > 0) return { cases: unmended.map((one) => caseOf(one, feedbackOn(one.replay, one.played))) }

  // A repair may rightly change the page. A replay that has lost its way passes nothing, and its ground is tested anew.
  const passing: Kept[] = replayed.filter(({ played }) => played.outcome === 'fixed').map(({ played, ...kept }) => kept)
  const { inspection, criteria, notes } = await inspectWork(work, passing)
  for (const { text, status, replay } of inspection.criteria)
    if (status === 'met' && replay) passing.push({ name: text, criterion: text, replay })

  const confirmed = inspection.findings.filter(isConfirmed)
  const proofs =
    confirmed.length > 0 && confirmed.some((one) => !isExcusable(one, criteria))
      ? []
      : passing.filter(({ criterion }) => criterion)
  const suspects = confirmed.filter((one) => isExcusable(one, criteria))
  const before = await playOnBase(
    grader,
    stage,
    occasion.base,
    [...suspects, ...proofs].map(({ replay }) => replay as Replay),
  )
  for (const old of suspects.filter(({ replay }) => before.get(replay as Replay) === 'reproduced'))
    old.doubt = 'The tree that the step started from shows it too.'

  const failing = inspection.findings.filter(isConfirmed).map((finding) => {
    const { title, criterion, actual, expected } = finding
    const kept = { name: criterion ?? readable(title), criterion, replay: finding.replay as Replay }
    return { kept, failure: feedbackOn(kept.replay, { outcome: 'reproduced', actual }, expected) }
  })
  const [obstacle] = inspection.obstacles.toSorted((a, b) => Number(b.by === 'app') - Number(a.by === 'app'))
  if (obstacle && obstacle.by !== 'app' && failing.length === 0 && !work.served.failure())
    throw new CannotRunError(
      `\`${name}\` could not judge the step. ${obstacle.reason.replace(/Give --user.*/, 'Set "qa.user" and TIEOFF_QA_PASSWORD.')}`,
    )

  const isProven = ({ text }: Criterion) =>
    proofs.some(({ criterion, replay }) => criterion === text && before.get(replay) !== 'fixed')
  const unproven = criteria?.find((one) => !isProven(one))
  if (unproven && failing.length === 0)
    notes.push(`\`${name}\` does not verify the step: no replay failed before and passes now for "${unproven.text}"`)
  const verifies = criteria !== undefined && !unproven && failing.length === 0
  return {
    failure: obstacle?.by === 'app' ? obstacle.reason : undefined,
    cases: [{ name, verifies }, ...failing.map(({ kept, failure }) => caseOf(kept, failure))].slice(
      obstacle?.by === 'app' ? 1 : 0,
    ),
    findings: findingsOf(work, inspection),
    notes,
    seal: sealOf({ format: 1, criteria, replays: [...passing, ...failing.map(({ kept }) => kept)] }),
  }
}

/** What was asked for must work whatever the start tree did. Anything else is the step's fault only if it is new. */
function isExcusable({ criterion }: Tried, criteria: Criterion[] = []): boolean {
  return !criteria.some(({ text, isImplied }) => text === criterion && !isImplied)
}

async function inspectWork({ grader, occasion, served, task, ...work }: Work, passing: Kept[]) {
  const { chain, host, author } = grader
  const { models = [], timeoutMs, devices, budget, prices } = chain.settings.qa ?? {}
  const { signal } = host
  const mask = maskFor(served.app)
  const requirements = `${chain.steps.find(({ id }) => id === occasion.owner)?.request}\n\nWhat to try: ${task}`
  const avoid = providerOf(author ?? `${chain.settings.model} ${chain.settings.agent}`)
  const panel =
    models.length > 0
      ? await (await import('../models/panel.js')).Panel.of({ models, avoid, budget, prices }, mask)
      : undefined
  const criteria = panel && (work.criteria ?? (await writeCriteria(panel, requirements, { isChange: true, signal })))
  const open = criteria?.filter(({ text }) => !passing.some(({ criterion }) => criterion === text)) ?? []
  const judging = panel && { panel, requirements, criteria: open }
  const onProgress = (doing: string) => host.doing(`qa: ${doing.toLowerCase()}`)
  const inspection = await inspect(served.app, { judging, devices, timeoutMs, signal, onProgress })
  const lost = work.replayed.filter(({ played, criterion }) => played.outcome === 'diverged' && !criterion)
  const notes = [
    `\`${work.name}\`: ${summaryOf(inspection, panel).join(' ').replace('--origin', '"qa.origins"')}`,
    ...lost.map(
      ({ name }) => `The replay of "${name}" no longer fits the page, so it was dropped and the app explored again.`,
    ),
  ]
  return { inspection, criteria, notes: notes.map(mask) }
}

function findingsOf({ occasion: { folder }, served }: Work, { findings, criteria }: Inspection) {
  const pictureOf = ({ evidence }: Tried) => {
    if (!folder || !evidence?.screenshot) return undefined
    const path = `qa/${hashOf(Buffer.from(evidence.screenshot).toString('base64'))}.png`
    mkdirSync(join(folder, 'qa'), { recursive: true })
    writeFileSync(join(folder, path), evidence.screenshot)
    return path
  }
  const all = [...findings.map((tried) => findingOf(tried, pictureOf(tried))), ...criteriaFindings(criteria)]
  return all.map((finding) => masked(finding, maskFor(served.app)))
}
