import { join } from 'node:path'
import type { z } from 'zod'
import {
  type GradeRequest,
  type Grader,
  type GradingContext,
  grade,
  probe,
  testStartTree,
  unrunnableTests,
} from '../../grading/index.js'
import { preStepResultsSchema, startResultsSchema, type Verdict, verdictSchema } from '../../store/index.js'
import { hashOf, readJson, writeJson } from '../../support/index.js'

const toolVariables = /^(PATH|TZ|LANG|LC_ALL|NODE_(PATH|OPTIONS|ENV)|PYTHON\w+|GO[A-Z]+|RUST\w+|CARGO_\w+|JAVA_\w+)$/

/** What a benchmark's graders have found, so that none repeats another's work. */
export class GradingCache {
  readonly #pending = new Map<string, Promise<unknown>>()

  constructor(private readonly folder: string) {}

  /** `chainKey` stands for the checks and the settings. It takes the grader over, to see what goes wrong there. */
  wrapGrader(grader: GradingContext, chainKey: string): Grader {
    const { runtime: host, start, roundLimitMs, chain } = grader
    const tools = Object.entries(process.env).filter(([name]) => toolVariables.test(name))
    const setting = [chainKey, start.tree, roundLimitMs, host.sandbox.name, process.version, tools.sort()]
    const upsets = countUpsets(grader)
    // A model's judgement is no function of the tree.
    const isRepeatable = chain.steps.every(({ checks }) => checks.every(({ kind }) => kind !== 'qa'))
    const once = <T>(question: unknown, schema: z.ZodType<T>, find: () => Promise<T>, isSteady = (_: T) => true) =>
      this.#once(hashOf([setting, question]), schema, async () => {
        const before = upsets()
        const value = await find()
        return { value, mayKeep: isRepeatable && upsets() === before && isSteady(value) }
      })
    return {
      testStartTree: async () =>
        (await once('survey', startResultsSchema, async () => (await testStartTree(grader)).survey)).value,
      probe: async (request) =>
        (await once(requestKey(request), preStepResultsSchema, () => probe(grader, request))).value,
      async grade(request, work) {
        const question = [requestKey(request), work]
        const { value, cached } = await once(question, verdictSchema, () => grade(grader, request, work), isSteady)
        return { verdict: value, cached }
      },
    }
  }

  async #once<T>(
    key: string,
    schema: z.ZodType<T>,
    find: () => Promise<{ value: T; mayKeep: boolean }>,
  ): Promise<{ value: T; cached?: true }> {
    while (this.#pending.has(key)) await this.#pending.get(key)?.catch(() => {})
    const path = join(this.folder, key.slice(0, 2), `${key}.json`)
    const known = readJson(path, schema)
    if (known) return { value: known, cached: true }
    const finding = find()
      .then(({ value, mayKeep }) => {
        if (mayKeep) writeJson(path, value)
        return { value }
      })
      .finally(() => this.#pending.delete(key))
    this.#pending.set(key, finding)
    return finding
  }
}

/** Counts the commands that ran out of time or were killed, and the checks that passed on a second try. */
function countUpsets(grader: GradingContext): () => number {
  const { sandbox } = grader.runtime
  let upsets = 0
  grader.onFlake = () => upsets++
  grader.runtime.sandbox = {
    ...sandbox,
    async run(command, confinement) {
      const exit = await sandbox.run(command, confinement)
      // A service is ended on purpose, and 137 without a reason is usually the machine running out of memory.
      if (exit.ended === 'timed-out' || (!exit.ended && exit.code === 137)) upsets++
      return exit
    },
  }
  return () => upsets
}

const passingTrouble = /timed? ?out|timeout (of|>|\()|exceeded timeout|passed only on a retry/i

/** A runner has time limits and retries of its own, and `setup` depends on a registry. */
function isSteady({ flaky, failures }: Verdict): boolean {
  return (
    flaky.length === 0 &&
    !failures.some(({ test, message }) => test === unrunnableTests.setup || passingTrouble.test(message))
  )
}

/** All that a grading takes from an attempt's past. */
function requestKey({ step, base, kept, startResults: survey, earlierVerdicts: tried = [] }: GradeRequest): unknown {
  const past = kept.map(({ step: id, tree, verdict }) => {
    const { failures, proof, notes, flaky, editedTests, findings, ...demands } = verdict
    const failing = failures.map(({ test, step: owner }) => [test, owner])
    return [id, tree === base || verdict.adopted.length > 0 || verdict.delivers ? tree : '', failing, demands]
  })
  return [step.id, base, past, { ...survey, slowestMs: 0 }, tried.flatMap(({ sealed }) => (sealed ? [sealed] : []))]
}
