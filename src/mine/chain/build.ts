import { type Files } from '../../store/files.js'
import { suiteOwner } from '../../store/verdict.js'

import { passing } from '../environment/health.js'
import { passes } from '../environment/lab.js'
import type { Commit } from '../history/commits.js'

import { compose, mend } from '../requests/compose.js'
import { sortGaps } from '../requests/gaps.js'
import { saidIn } from '../requests/material.js'
import { noveltiesOf, publicNamesOf } from '../requests/novelty.js'
import { type Reversal, reversalsOf } from '../requests/reversals.js'
import { scrub } from '../requests/scrub.js'
import { secretsOf } from '../requests/secrets.js'
import { written } from '../requests/writer.js'
import type { Span, Stretch } from '../steps/stretch.js'
import { filesInPlay, onStart } from './evidence.js'
import { rule, sharedPassages } from './fairness.js'
import { type Entry, type Exclusion, Ledger, timesItself, versionsOf } from './ledger.js'

export interface MinedStep {
  id: string
  span: Span
  request: string
  /** `composed`, or the agent that wrote it. */
  writer: string
  /** What the fairness check added to it. */
  mended: string[]
  /** Every test that is required once the step is done. */
  required: Map<string, Entry>
  own: Entry[]
  excluded: Exclusion[]
  reversed: string[]
  /** The commits besides the last that the request covers. */
  gaps: Commit[]
  flags: string[]
}

/** What one step hands to the next. */
interface Sofar {
  start: Files
  ledger: Ledger
  requests: string
  unasked: Commit[]
  /** Tests that the real grader has seen fail on a reference. */
  unsteady: Map<string, string>
}

const largeBundle = 5
const mostReversals = 12

/** Gives each span of a window its request and its list of tests. */
export async function buildSteps(
  stretch: Stretch,
  window: Span[],
  unsteady: Map<string, string>,
  onStep: () => void,
): Promise<MinedStep[]> {
  const { dig, lab, library, paths } = stretch
  const start = await dig.trees.of((window[0] as Span).base)
  const suite = await versionsOf(library, start, passing(await lab.run('finding', start), paths))
  const entries = suite
    .filter(({ id, body }) => !unsteady.has(id) && !timesItself(body))
    .map((test) => ({ ...test, owner: suiteOwner }))
  const sofar: Sofar = {
    start,
    ledger: new Ledger(new Map(entries.map((entry) => [entry.id, entry])), new Set()),
    requests: '',
    unasked: [],
    unsteady,
  }
  const steps: MinedStep[] = []
  for (const [index, span] of window.entries()) {
    steps.push(await buildStep(stretch, String(index + 1), span, sofar))
    onStep()
  }
  return steps
}

async function buildStep(stretch: Stretch, id: string, span: Span, sofar: Sofar): Promise<MinedStep> {
  const { dig, lab, library, paths, commits } = stretch
  const { ledger } = sofar
  const now = await dig.trees.of(span.end)
  const after = await lab.run('finding', now)
  const between = commits.slice(commits.indexOf(span.base) + 1, commits.indexOf(span.end))
  const gaps = [
    ...sofar.unasked,
    ...between.filter((commit) => commit.paths.some((path) => paths.isSource(path) && !paths.isSealed(path))),
  ]
  const [sorted, reversals, startRun, needs, shared] = await Promise.all([
    sortGaps(stretch, span, gaps, await filesInPlay(stretch, span)),
    reversalsOf(stretch, span, [...ledger.entries.values()]),
    onStart(stretch, sofar.start, span),
    noveltiesOf(stretch, sofar.start, now),
    sharedPassages(stretch, span, after),
  ])
  const asked = [span.end, ...sorted.needed.toReversed()]
  const said = await saidIn(stretch, asked, sorted.entangled)
  const secrets = await secretsOf(stretch, span)
  const added = await publicNamesOf(stretch, asked, needs)
  const reasons = new Map([...sofar.unsteady, ...span.unsteady])
  const unsaid = new Set(reversals.slice(mostReversals).flatMap(({ tests }) => tests))
  if (span.failToPass.some((test) => !unsaid.has(test.id)))
    for (const test of unsaid)
      reasons.set(test, 'it reverses behaviour, and the request has too many reversals to state it')
  const passed = passing(after, paths)
  const versions = await versionsOf(
    library,
    now,
    passed.filter((test) => !reasons.has(test.id)),
  )
  const own = new Set(span.failToPass.map((test) => test.id))
  const settle = (draft: string, isStated: (reversal: Reversal) => boolean) => {
    const ruling = rule({
      id,
      ledger,
      passing: versions,
      own,
      needs,
      shared,
      requests: `${sofar.requests}\n${draft}`,
      onStart: startRun,
      onLean: sorted.run,
    })
    const unstated = reversals
      .slice(0, mostReversals)
      .filter((reversal) => !isStated(reversal))
      .map((reversal) => ({
        ...reversal,
        line: secrets.tests.reduce((line, name) => line.replaceAll(name, '…'), reversal.line),
      }))
    return {
      ...ruling,
      request: mend(draft, ruling.untold, unstated),
      mended: [...ruling.untold, ...unstated].map(({ line }) => line),
    }
  }
  let settled = settle(compose(said, added, secrets), () => false)
  const { writer } = dig.options
  if (writer) {
    const draft = scrub(await written(stretch, writer, span, settled.request), secrets) || compose(said, added, secrets)
    settled = settle(draft, ({ words }) => words.length > 0 && words.every((word) => draft.includes(word)))
  }

  const { request, mended, entries, excluded, timed } = settled
  const required = new Map(entries.map((entry) => [entry.id, entry]))
  sofar.ledger = new Ledger(required, new Set([...ledger.barred, ...excluded.map(({ print }) => print)]))
  sofar.requests += `\n${request}`
  sofar.unasked = sorted.unasked
  const isNews = (test: string) => id === '1' || own.has(test) || span.unsteady.has(test) || ledger.entries.has(test)
  return {
    id,
    span,
    request,
    writer: writer?.name ?? 'composed',
    mended,
    required,
    own: entries.filter((entry) => own.has(entry.id)),
    excluded: [
      ...excluded.map(({ test, reason }) => ({ test, reason })),
      ...[...reasons]
        .filter(([test]) => passes(after, test) && isNews(test))
        .map(([test, reason]) => ({ test, reason })),
    ],
    reversed: reversals.flatMap(({ tests }) => tests),
    gaps: [...sorted.needed, ...sorted.entangled],
    flags: [
      ...(said.size >= largeBundle ? [`a bundle of ${said.size} commits`] : []),
      ...(timed.length > 0 ? ['its tests assert on the clock'] : []),
      ...(settled.untold.some(({ isPrivate }) => isPrivate) ? ['its request gives private names'] : []),
    ],
  }
}
