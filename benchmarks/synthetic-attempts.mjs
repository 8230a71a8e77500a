// The events of made-up attempts, drawn from a known law. No agent and no model is behind them.
import { seededRandom } from '../dist/measures/statistics/random.js'

/** A miss's log odds are the sum of the agent's, the repository's, the step's and those of the failures beneath it. */
export const law = {
  missOdds: 0.05,
  repositorySpread: 0.6,
  stepSpread: 0.8,
  oddsPerPosition: 1.03,
  oddsPerFailure: 2,
  regression: 0.02,
  /** For each failure: that a later step happens to repair it, and that a repair round does. */
  repairInPassing: 0.04,
  repairWhenTold: { signal: 0.3, named: 0.6 },
}

const gate = { feedback: 'named', repairs: 1, afterFailure: 'gate', startFrom: 'own', conversation: 'new' }
const alone = { ...gate, feedback: 'none', repairs: 0, afterFailure: 'carry-on' }
export const policies = {
  alone,
  signal: { ...alone, feedback: 'signal', repairs: 1 },
  named: { ...alone, feedback: 'named', repairs: 1 },
  gated: gate,
  reference: { ...alone, startFrom: 'reference' },
  continuous: { ...alone, conversation: 'continuous' },
}

const tree = '4b825dc642cb6eb9a060e54bf8d69288fbee4904'
/** Work that changed nothing cannot have regressed. */
const treeBefore = '0'.repeat(40)
const work = (step) => ({ step: step.id, base: tree, tree })
const prose = (sentence, times) => Array(times).fill(sentence).join(' ')
const fileOf = (owner) => `tests/test_${owner}.py`
const testsOf = (owner, many) => Array.from({ length: many }, (_, index) => `${fileOf(owner)}::test_case_${index + 1}`)
const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random())

export function drawChains({ repositories, chainsEach, steps, seed }) {
  const random = seededRandom(seed)
  return Array.from({ length: repositories }, (_, repository) => {
    const ofRepository = law.repositorySpread * normal(random)
    return Array.from({ length: chainsEach }, (_, chain) => ({
      id: `project-${repository + 1}-${chain + 1}`,
      repository: `project-${repository + 1}`,
      steps: Array.from({ length: steps }, (_, index) => ({
        id: String(index + 1),
        logOdds: ofRepository + law.stepSpread * normal(random) + index * Math.log(law.oddsPerPosition),
      })),
    }))
  }).flat()
}

/**
 * One attempt. Arms that get the same seed are the same up to their first failure, as forks are.
 * `weakness` multiplies the odds of a miss, and `calls` is the number of usage events in a round.
 */
export function playAttempt({ chain, policy, seed, weakness = 1, calls = 1 }) {
  const random = seededRandom(seed)
  const events = []
  let clock = Date.UTC(2026, 0, 1)
  const record = (event, seconds = 1) => {
    clock += Math.round(seconds * 1000)
    events.push({ sequence: events.length, at: new Date(clock).toISOString(), ...event })
  }
  const playRound = (step, round, failing, before) => {
    const feedback = round === 1 ? 'none' : policy.feedback
    record({ type: 'round-started', ...work(step), round, prompt: requestOf(step), feedback })
    const size = 0.5 + random()
    const usage = { input: 6000 * size, output: 400 * size, calls: 1, cost: 0.02 * size }
    for (const field in usage) usage[field] = Number(((usage[field] * 30) / calls).toFixed(field === 'cost' ? 6 : 0))
    for (let call = 0; call < calls; call++) record({ type: 'used', step: step.id, round, usage }, 0)
    const claimedDone = random() < (failing.has(step.id) ? 0.55 : 0.95)
    const claim = prose(claimedDone ? 'The change is done.' : 'I could not finish.', 20)
    const testRun = random() < 0.6 ? 'green' : 'none'
    record({ type: 'round-ended', ...work(step), round, claim, claimedDone, testRun, ending: 'finished' }, 600 * size)
    const verdict = verdictOf(step, failing, before)
    record({ type: 'graded', ...work(step), base: treeBefore, key: step.id, verdict })
  }

  for (const event of openingOf(chain, policy)) record(event)
  let base = new Set()
  for (const [index, step] of chain.steps.entries()) {
    const failed = { [fileOf(step.id)]: testsOf(step.id, 4) }
    const probe = { passed: {}, failed, skipped: {}, broken: [], failedChecks: [] }
    record({ type: 'probed', step: step.id, key: step.id, probe })
    const odds = weakness * law.missOdds * Math.exp(step.logOdds) * law.oddsPerFailure ** base.size
    const failing = new Set([...base].filter(() => random() >= law.repairInPassing))
    if (random() < odds / (1 + odds)) failing.add(step.id)
    if (random() < law.regression) failing.add(chain.steps[Math.floor(random() * (index + 1)) - 1]?.id ?? 'suite')
    playRound(step, 1, failing, base)
    const toRepair = () => [...failing].filter((owner) => !base.has(owner))
    for (let round = 2; round <= policy.repairs + 1 && toRepair().length > 0; round++) {
      for (const owner of toRepair()) if (random() < law.repairWhenTold[policy.feedback]) failing.delete(owner)
      playRound(step, round, failing, base)
    }
    if (policy.afterFailure === 'gate' && failing.size > 0) break
    record({ type: 'kept', step: step.id, tree })
    if (policy.startFrom === 'own') base = failing
  }
  record({ type: 'finished' })
  return events
}

const requestOf = ({ id }) => `Synthetic request ${id}\n\n${prose('It stands for a paragraph of a real request.', 25)}`

function verdictOf(step, failing, before) {
  const message = prose('AssertionError: expected 1, got 2.', 5)
  const failures = [...failing].flatMap((owner) =>
    testsOf(owner, 2).map((test) => ({ test, step: owner, message, ...(before.has(owner) && { inherited: true }) })),
  )
  const own = testsOf(step.id, 4)
  const rest = { joined: {}, retired: [], adopted: [], editedTests: [], flaky: [], notes: [] }
  return { failures, proof: own.slice(failing.has(step.id) ? 2 : 0), tests: { [fileOf(step.id)]: own }, ...rest }
}

const suite = { [fileOf('suite')]: testsOf('suite', 500) }

function openingOf(chain, policy) {
  const steps = chain.steps.map((step, index) => ({
    id: step.id,
    request: requestOf(step),
    buildsOn: index === 0 ? [] : [String(index)],
    foundation: false,
    tasks: [],
    prepares: false,
    keys: { request: step.id, checks: step.id },
  }))
  const start = { tree, ignores: {}, submodules: [], committed: {} }
  const survey = { suites: ['pytest'], passed: suite, failed: {}, skipped: {}, problems: [], held: {}, slowestMs: 1000 }
  return [
    { type: 'started', run: chain.id, root: '', plan: 'CHAIN.md', start, origin: { edits: [] } },
    {
      type: 'launched',
      outline: { title: chain.id, steps, settingsKey: '' },
      policy,
      agent: 'synthetic',
      isolation: 'enforced',
      limits: { timeoutMs: 3_600_000, silenceMs: 900_000, maxWaitMs: 21_600_000 },
      attended: false,
      copies: [],
      sealedKey: '',
      flags: '',
    },
    { type: 'surveyed', key: '', survey },
  ]
}
