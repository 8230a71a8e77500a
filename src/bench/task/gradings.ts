import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { environmentsOf, stepNamed, type TaskStep } from '../../chain/task/task.js'
import type { Recorder } from '../../engine/attempt.js'
import type { Gradings } from '../../engine/gradings.js'
import { pathsUnder } from '../../environment/images/files.js'
import { type Assignment, emptyVerdict, type Grader } from '../../grading/assignment.js'
import { scrubber } from '../../grading/scrub.js'
import { type Failure, rewardOf, suiteOwner, type Verdict } from '../../store/verdict.js'
import { nameFor } from '../../support/hash.js'
import type { AgentsBox } from './agents-box.js'
import { testScript } from './load.js'
import { isFull } from './reward.js'
import { rootOf } from './roots.js'
import { verify } from './verifier.js'

type Found = Awaited<ReturnType<typeof verify>>

interface Parts {
  agents: AgentsBox
  grader: Grader
  recorder: Recorder
  desk: string
}

/** A task's verifiers answer the engine's questions. None is run before the work, and none from memory: it may be slow, or timed. */
export function taskGradings({ agents, grader, recorder, desk }: Parts): Gradings {
  const { ground } = agents
  return {
    async survey() {
      // So that a fault in any image shows before an agent is paid for.
      for (const environment of environmentsOf(ground.task)) await rootOf(ground, environment)
      return { suites: [], passed: {}, failed: {}, skipped: {}, problems: [], held: {}, slowestMs: 0 }
    },
    probe: async () => ({ passed: {}, failed: {}, skipped: {}, broken: [], failedChecks: [0] }),
    async grade(assignment, { tree }) {
      const { tried = [], folder = desk } = assignment
      const step = stepNamed(ground.task, assignment.step.id)
      const box = await agents.on(tree)
      const results = join(folder, 'steps', nameFor(step.name), String(tried.length + 1))
      grader.host.doing(`verifying step ${step.name}`)
      const verification = { agents: box, step, results, home: join(desk, 'verifier'), mask: recorder.journal.mask }
      // A shared verifier may use the network of the agent's box.
      const { reach } = step.verifier.environment ? box.environment : step.verifier
      const found = await agents.reaching(reach, () => verify(verification))
      const verdict = await verdictOf(grader, assignment, step, found)
      const short = Object.entries(step.minReward ?? {}).find(
        ([key, least]) => !((found.rewards[key] ?? Number.NaN) >= least),
      )
      // From the reference, a step does not stand on the one before.
      if (!short || recorder.state.launch.policy.startFrom === 'reference') return { verdict }
      const note = `Its ${short[0]} is below min_reward, ${short[1]}, so no later step is run.`
      return { verdict: { ...verdict, endsChain: true, notes: [note] } }
    },
  }
}

/** Only the reward decides. A report gives names to a failure. */
async function verdictOf(grader: Grader, assignment: Assignment, step: TaskStep, found: Found): Promise<Verdict> {
  const { rewards, tests } = found
  const { kept, base } = assignment
  const owners = [suiteOwner, ...grader.chain.steps.map(({ id }) => id)]
  const ownerOf = ({ owner = '' }: Found['tests'][0]) => (owners.includes(owner) ? owner : step.name)
  const passed = tests.filter((test) => test.outcome === 'passed' && ownerOf(test) === step.name).map(({ id }) => id)
  const verdict: Verdict = {
    ...emptyVerdict(),
    rewards,
    proof: passed,
    tests: passed.length > 0 ? { '': passed } : {},
  }
  if (isFull(rewards)) return { ...verdict, proof: passed.length > 0 ? passed : [testScript] }

  const failed = tests.filter(({ outcome }) => outcome === 'failed')
  const unnamed = { test: '', step: step.name, message: `The reward is ${rewardOf(rewards)}, not 1.` }
  if (failed.length === 0) return { ...verdict, failures: [unnamed] }
  const scrub = await scrubberFor(grader, step)
  const last = kept.at(-1)
  const older = new Set(last?.tree === base ? last.verdict.failures.map(({ test }) => test) : [])
  const failures = failed.map(
    (test, index): Failure => ({
      test: test.id,
      step: ownerOf(test),
      message: scrub(test.message ?? 'failed', index),
      ...(ownerOf(test) !== step.name && older.has(test.id) && { inherited: true }),
    }),
  )
  return { ...verdict, failures }
}

async function scrubberFor(grader: Grader, { verifier }: TaskStep) {
  const isSource = (path: string) => lstatSync(path).isFile() && lstatSync(path).size < 1_000_000
  const paths = verifier.tests.flatMap((folder) => pathsUnder(folder)).filter(isSource)
  const entries = await grader.host.store.addFiles(paths)
  return scrubber(grader, new Map(paths.map((path, index) => [path, entries[index] ?? ''])))
}
