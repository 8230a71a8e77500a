import { drawChains, playAttempt, policies } from '../../benchmarks/synthetic-attempts.mjs'
import { fold } from '../../src/engine/fold.js'
import { verdictKey } from '../../src/engine/state.js'
import { emptyVerdict } from '../../src/grading/context.js'
import { buildReportModel } from '../../src/report/model/report-model.js'
import { hashOf } from '../../src/support/hash.js'

/** The events of a made-up run whose steps branch and join, and are repaired until they pass. */
export function longRun(steps) {
  const [chain] = drawChains({ repositories: 1, chainsEach: 1, steps, seed: 3 })
  for (const step of chain.steps) step.logOdds = 0
  const events = playAttempt({ chain, policy: { ...policies.gated, repairs: 9 }, seed: 5 })
  for (const [index, step] of events[1].outline.steps.entries()) {
    const parents = index % 7 === 3 ? [index - 2] : index % 7 === 4 ? [index - 1, index] : [index]
    step.buildsOn = parents.filter((parent) => parent > 0).map(String)
    step.checks = [{ kind: 'tests', name: `tests/test_${step.id}.py`, source: 'person' }]
  }
  return events
}

export const journalText = (events) =>
  [{ type: 'journal', format: 1 }, ...events].map((line) => `${JSON.stringify(line)}\n`).join('')

/** Writes a journal by hand, a minute an event. Step N has the one test `tN`, and the suite the one test `old`. */
export function script(
  steps,
  { policy = policies.gated, root = '/nowhere', hasPerson = undefined, detected = undefined } = {},
) {
  const [started, launched] = longRun(1)
  const { tree } = started.start
  const events = []
  const add = (event, minutes = 1) => {
    const at = new Date(Date.parse(events.at(-1)?.at ?? started.at) + minutes * 60_000).toISOString()
    events.push({ ...event, at, sequence: events.length })
    return writer
  }
  const outlined = steps.map((given, index) => {
    const step = { id: String(index + 1), request: `Do ${index + 1}`, buildsOn: [], foundation: false, ...given }
    const checks = [{ kind: 'tests', name: `t${step.id}`, source: 'person' }]
    return { tasks: [], prepares: false, checks, keys: { request: hashOf(step.request), checks: '' }, ...step }
  })
  const launch = { ...launched, policy, hasPerson, outline: { title: 'Work', steps: outlined, settingsKey: '' } }
  const work = (step) => ({ step, base: tree, tree })
  const writer = {
    add,
    events,
    relaunch: (changes = {}, minutes = 1) => add({ ...launch, ...changes }, minutes),
    start(step) {
      const round = events.filter((event) => event.type === 'round-ended' && event.step === step).length + 1
      return add({
        type: 'round-started',
        ...work(step),
        round,
        prompt: 'Do it',
        feedback: round > 1 ? 'named' : 'none',
      })
    },
    end(step, claim = 'Done.', more = {}) {
      const { round } = events.findLast(({ type }) => type === 'round-started')
      return add({
        type: 'round-ended',
        ...work(step),
        round,
        claim,
        claimedDone: claim.startsWith('Done'),
        ending: 'finished',
        ...more,
      })
    },
    /** A failure is `[owner, test, message]`. */
    grade(step, failing = [], more = {}, { base = tree, tree: graded = tree } = {}) {
      const failures = failing.map(([owner, test, message = 'wrong']) => ({ step: owner, test, message }))
      const state = fold(events)
      const outline = state.launch.outline.steps.find(({ id }) => id === step)
      const key = verdictKey(
        state,
        outline,
        base,
        state.kept.map((kept) => kept.step),
      )
      const verdict = { ...emptyVerdict(), failures, proof: [`t${step}`], tests: { '': [`t${step}`] }, ...more }
      return add({ type: 'graded', step, base, tree: graded, key, verdict })
    },
    round: (step, failing, claim) => writer.start(step).end(step, claim).grade(step, failing),
    keep: (step) => add({ type: 'kept', step, tree }),
    pass: (step) => writer.round(step).keep(step),
    reportModel: (isLive = false) => buildReportModel('/nowhere', events, isLive),
    finish: () => add({ type: 'finished' }).reportModel(),
  }
  const survey = { suites: [], passed: { '': ['old'] }, failed: {}, skipped: {}, problems: [], held: {}, slowestMs: 1 }
  return add({ ...started, root, detected })
    .relaunch()
    .add({ type: 'surveyed', key: '', survey })
}
