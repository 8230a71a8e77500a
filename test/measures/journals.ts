import { makeFolder } from '../support/files.js'

const tree = '0'.repeat(40)
const alone = { feedback: 'none', repairs: 0, afterFailure: 'carry-on', startFrom: 'own', conversation: 'new' }
const policies = { gated: { ...alone, afterFailure: 'gate' }, reference: { ...alone, startFrom: 'reference' } }
const blank = { proof: [], joined: {}, retired: [], adopted: [], editedTests: [], flaky: [], notes: [] }

export function launched(steps, { arm = 'alone', prices, replaces = {} } = {}) {
  const keys = { request: '', checks: '' }
  const outline = Array.from({ length: steps }, (_, index) => {
    const id = String(index + 1)
    return {
      id,
      request: id,
      buildsOn: [],
      foundation: false,
      tasks: [],
      prepares: false,
      keys,
      replaces: replaces[id],
    }
  })
  return {
    type: 'launched',
    outline: { title: '', steps: outline, settingsKey: '' },
    policy: policies[arm] ?? alone,
    limits: { timeoutMs: 100_000, silenceMs: 1, maxWaitMs: 1, prices },
    ...{ agent: 'script', isolation: 'enforced', attended: false, copies: [], sealedKey: '', flags: '' },
  }
}

export const started = (step, round = 1) => ({
  type: 'round-started',
  step,
  base: tree,
  tree,
  round,
  prompt: '',
  feedback: 'none',
})
export const used = (step, usage, round = 1) => ({ type: 'used', step, round, usage })
export const ended = (step, more = {}) => ({
  ...{ type: 'round-ended', step, base: tree, tree, round: 1, claim: '', claimedDone: true, ending: 'finished' },
  ...more,
})
export const probed = (step, more) => ({
  ...{ type: 'probed', step, key: '' },
  probe: { passed: {}, failed: {}, skipped: {}, broken: [], failedChecks: [], ...more },
})
export const kept = (step) => ({ type: 'kept', step, tree })
export const finished = { type: 'finished' }

/** Each failing test is `owner:name`, with `!` after it if it did not run. */
export function graded(step, failing = [], more = {}) {
  const failures = failing.map((each) => ({
    step: each.split(':')[0],
    test: each.replace(/^\w+:|!$/g, ''),
    message: each.endsWith('!') ? 'did not run' : '',
  }))
  const verdict = { ...blank, failures, tests: { [step]: [`${step} > own`] }, ...more }
  return { type: 'graded', step, base: '1'.repeat(40), tree, key: '', verdict }
}

/** A step of one round that is kept. */
export const played = (step, failing, more) => [started(step), ended(step), graded(step, failing, more), kept(step)]

/** A whole attempt, from the tests that fail after each step. */
export const attempt = (...failing) => [
  launched(failing.length),
  ...failing.flatMap((tests, index) => played(String(index + 1), tests)),
  finished,
]

/** A benchmark's folder. Each attempt gives its `events` and whatever of its entry matters; an event's `takes` is in seconds. */
export function makeStudy(given) {
  const files = {}
  const chains = new Map()
  const attempts = given.map(({ events, repository = 'shop', parent, ...more }, index) => {
    const planned = {
      id: `a${index}`,
      chain: repository,
      agent: 'script',
      model: null,
      arm: 'alone',
      attempt: 1,
      ...more,
    }
    chains.set(planned.chain, { id: planned.chain, repository, steps: ['1', '2'] })
    let clock = 0
    const stamped = (events ?? []).map(({ takes = 0, ...event }, own) => {
      clock += takes * 1000
      return { sequence: (parent?.sequence ?? 0) + own, at: new Date(clock).toISOString(), ...event }
    })
    const lines = [{ type: 'journal', format: 1, parent }, ...stamped].map((line) => `${JSON.stringify(line)}\n`)
    if (events) files[`attempts/${planned.id}/journal.jsonl`] = lines.join('')
    return planned
  })
  return makeFolder({
    ...files,
    'benchmark.json': JSON.stringify({ format: 1, chains: [...chains.values()], attempts }),
  })
}
