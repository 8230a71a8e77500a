import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import type { Recorder } from '../../../engine/index.js'
import { listPathsUnder } from '../../../environment/index.js'
import {
  createScrubber,
  emptyVerdict,
  type GradeRequest,
  type Grader,
  type GradingContext,
} from '../../../grading/index.js'
import { environmentsOf, type HarborStep, stepNamed } from '../../../plan/index.js'
import { type Failure, rewardOf, suiteOwner, type Verdict } from '../../../store/index.js'
import { safeName } from '../../../support/index.js'
import type { AgentContainer } from './agent-container.js'
import { testScript } from './load.js'
import { isFull } from './reward.js'
import { buildRoot } from './root-filesystem.js'
import { runVerifier } from './run-verifier.js'

type Found = Awaited<ReturnType<typeof runVerifier>>

interface Parts {
  agents: AgentContainer
  grader: GradingContext
  recorder: Recorder
  workdir: string
}

/** A task's verifiers answer the engine's questions. None is run before the work, and none from memory: it may be slow, or timed. */
export function createTaskGrader({ agents, grader, recorder, workdir: desk }: Parts): Grader {
  const { context } = agents
  return {
    async testStartTree() {
      // So that a fault in any image shows before an agent is paid for.
      for (const environment of environmentsOf(context.task)) await buildRoot(context, environment)
      return { suites: [], passed: {}, failed: {}, skipped: {}, problems: [], held: {}, slowestMs: 0 }
    },
    probe: async () => ({ passed: {}, failed: {}, skipped: {}, broken: [], failedChecks: [0] }),
    async grade(request, { tree }) {
      const { earlierVerdicts: tried = [], journalFolder: folder = desk } = request
      const step = stepNamed(context.task, request.step.id)
      const box = await agents.restore(tree)
      const results = join(folder, 'steps', safeName(step.name), String(tried.length + 1))
      grader.runtime.onActivity(`verifying step ${step.name}`)
      const verification = { agents: box, step, results, home: join(desk, 'verifier'), mask: recorder.journal.mask }
      // A shared verifier may use the network of the agent's box.
      const { reach } = step.verifier.environment ? box.environment : step.verifier
      const found = await agents.withNetwork(reach, () => runVerifier(verification))
      const verdict = await buildVerdict(grader, request, step, found)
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
async function buildVerdict(
  grader: GradingContext,
  request: GradeRequest,
  step: HarborStep,
  found: Found,
): Promise<Verdict> {
  const { rewards, tests } = found
  const { kept, base } = request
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
  const scrub = await createStepScrubber(grader, step)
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

async function createStepScrubber(grader: GradingContext, { verifier }: HarborStep) {
  const isSource = (path: string) => lstatSync(path).isFile() && lstatSync(path).size < 1_000_000
  const paths = verifier.tests.flatMap((folder) => listPathsUnder(folder)).filter(isSource)
  const entries = await grader.runtime.store.addFiles(paths)
  return createScrubber(grader, new Map(paths.map((path, index) => [path, entries[index] ?? ''])))
}
