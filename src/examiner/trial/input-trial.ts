import pLimit from 'p-limit'
import { ensureServed, type GradingContext } from '../../grading/index.js'
import { type InputResult, observeInputs } from '../../inputs/index.js'
import type { Step } from '../../plan/index.js'
import type { Files, SecretMask } from '../../store/index.js'
import { type PreparedTree, prepareTree } from '../../test-environment/index.js'
import { whyNeverRuns } from './never-runs.js'
import { whyProjectHasNoPart } from './without-project.js'

export interface TriedInput extends InputResult {
  /** Set if the input is of no use. It completes "discarded, because …". */
  whyUseless?: string
}

/** Tries inputs on one tree. The steps that are examined side by side share it, and take turns. */
export class InputTrial {
  readonly #inTurn = pLimit(1)
  #tree: PreparedTree | undefined

  constructor(
    private readonly context: GradingContext,
    private readonly files: Files,
    private readonly mask: SecretMask,
  ) {}

  /** Installs, builds and serves the tree. A broken `setup` or service throws, and a broken build is given back. */
  start(): Promise<string | undefined> {
    return this.#inTurn(async () => {
      const tree = await this.#prepare()
      await tree.start()
      ensureServed(tree)
      return tree.buildFailure
    })
  }

  /** Runs a step's inputs, and gives their results in order. `questions` are those whose outcome a person will choose. */
  run(step: Step, commands: string[], questions: string[] = []): Promise<TriedInput[]> {
    const { context, files, mask } = this
    if (commands.length === 0) return Promise.resolve([])
    return this.#inTurn(async () => {
      const tree = await this.#prepare()
      const results = await observeInputs(tree, commands)
      const paths = [...files.keys()]
      const around = {
        requests: requestsUpTo(context, step),
        paths,
        hasNetwork: context.settings.network,
        awaitsService: tree.downServices.size > 0,
      }
      const tried: TriedInput[] = []
      for (const result of results) {
        const outcome = mask(result.outcome)
        const isQuestion = questions.includes(result.command)
        const why =
          whyNeverRuns(result, around) ??
          (outcome.includes('[secret]') ? 'it prints a secret' : undefined) ??
          (await whyProjectHasNoPart(context, result, { paths, isQuestion }))
        tried.push({ ...result, outcome, stderr: mask(result.stderr), whyUseless: why && mask(why) })
      }
      return tried
    })
  }

  /** Lets `work` have the grader's checkout, while no input runs there. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.#inTurn(work)
  }

  async #prepare(): Promise<PreparedTree> {
    this.#tree ??= await prepareTree({ ...this.context, commands: [] }, this.files)
    return this.#tree
  }
}

/** All that may have been asked for by the time that a step is done. */
export function requestsUpTo({ chain }: GradingContext, step: Step): string {
  const position = chain.steps.findIndex(({ id }) => id === step.id)
  return [chain.settings.instructions, ...chain.steps.slice(0, position + 1).map(({ request }) => request)].join('\n')
}
