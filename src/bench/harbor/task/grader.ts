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
import { runVerifier, type VerifierResult } from './run-verifier.js'

/** Grades with a task's verifiers. None runs before the work, and no result is cached: a verifier may be slow, or measure time. */
export function createTaskGrader(agentContainer: AgentContainer, grading: GradingContext, recorder: Recorder): Grader {
  const { context, workdir } = agentContainer
  return {
    async testStartTree() {
      // So that a fault in any image shows before an agent is paid for.
      for (const environment of environmentsOf(context.task)) await buildRoot(context, environment)
      return { suites: [], passed: {}, failed: {}, skipped: {}, problems: [], held: {}, slowestMs: 0 }
    },
    precheck: async () => ({ passed: {}, failed: {}, skipped: {}, broken: [], failedChecks: [0] }),
    async grade(request, { tree }) {
      const { earlierVerdicts = [], journalFolder = workdir } = request
      const step = stepNamed(context.task, request.step.id)
      const container = await agentContainer.restore(tree)
      const results = join(journalFolder, 'steps', safeName(step.name), String(earlierVerdicts.length + 1))
      grading.runtime.onActivity(`verifying step ${step.name}`)
      const home = join(workdir, 'verifier')
      const input = { agentContainer: container, step, results, home, mask: recorder.journal.mask }
      // A shared verifier may use the network of the agent's container.
      const { allowedHosts } = step.verifier.environment ? container.environment : step.verifier
      const result = await agentContainer.withNetwork(allowedHosts, () => runVerifier(input))
      const verdict = await buildVerdict(grading, request, step, result)
      const isShort = ([key, least]: [string, number]) => !((result.rewards[key] ?? Number.NaN) >= least)
      const short = Object.entries(step.minReward ?? {}).find(isShort)
      // From the reference, a step does not build on the one before.
      if (!short || recorder.state.launch.policy.startFrom === 'reference') return { verdict }
      const note = `Its ${short[0]} is below min_reward, ${short[1]}, so no later step is run.`
      return { verdict: { ...verdict, endsChain: true, notes: [note] } }
    },
  }
}

/** Only the reward decides. A report gives names to a failure. */
async function buildVerdict(
  grading: GradingContext,
  { kept, base }: GradeRequest,
  step: HarborStep,
  { rewards, tests }: VerifierResult,
): Promise<Verdict> {
  const owners = [suiteOwner, ...grading.chain.steps.map(({ id }) => id)]
  const ownerOf = ({ owner = '' }: VerifierResult['tests'][0]) => (owners.includes(owner) ? owner : step.name)
  const passed = tests.filter((test) => test.outcome === 'passed' && ownerOf(test) === step.name).map(({ id }) => id)
  const verdict: Verdict = { ...emptyVerdict(), rewards, proof: passed, tests: passed.length > 0 ? { '': passed } : {} }
  if (isFull(rewards)) return { ...verdict, proof: passed.length > 0 ? passed : [testScript] }

  const failed = tests.filter(({ outcome }) => outcome === 'failed')
  const unnamed = { test: '', step: step.name, message: `The reward is ${rewardOf(rewards)}, not 1.` }
  if (failed.length === 0) return { ...verdict, failures: [unnamed] }
  const scrub = await createStepScrubber(grading, step)
  const last = kept.at(-1)
  const older = new Set(last?.tree === base ? last.verdict.failures.map(({ test }) => test) : [])
  const failures = failed.map((test, index): Failure => {
    const failure = { test: test.id, step: ownerOf(test), message: scrub(test.message ?? 'failed', index) }
    return failure.step !== step.name && older.has(test.id) ? { ...failure, inherited: true } : failure
  })
  return { ...verdict, failures }
}

async function createStepScrubber(grading: GradingContext, { verifier }: HarborStep) {
  const isSource = (path: string) => lstatSync(path).isFile() && lstatSync(path).size < 1_000_000
  const paths = verifier.tests.flatMap((folder) => listPathsUnder(folder)).filter(isSource)
  const entries = await grading.runtime.store.addFiles(paths)
  return createScrubber(grading, new Map(paths.map((path, index) => [path, entries[index] ?? ''])))
}
