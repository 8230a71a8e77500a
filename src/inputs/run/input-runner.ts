import { substitute } from '../../masks/index.js'
import type { ExecContext } from '../../runners/index.js'
import { formatDuration, plainText } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import { evaluateExpressions } from '../expressions/evaluate-expressions.js'
import { parseExpression } from '../expressions/expression.js'
import { machineSubstitutions, pinnedVariables } from '../machine-independence.js'
import { type InputExit, type InputRun, mostOutput, outcomeOf, unbuiltRun } from '../outcome.js'
import { runCommand } from './run-command.js'
import { describeDestruction, watchServices, watchTemporaryFiles } from './side-effects.js'
import { TimeLimits } from './time-limits.js'

/** The runs of inputs that shared a sandbox, and what they left behind. */
interface GroupRun {
  runs: InputRun[]
  wroteFiles: boolean
  reachedService: boolean
}

/** Runs inputs on one tree. It makes the tree and its services fresh only after something may have changed them. */
export class InputRunner {
  readonly #limits: TimeLimits
  readonly #env: Record<string, string>
  /** Absent while the tree has to be made fresh. */
  #context: ExecContext | undefined

  constructor(
    readonly tree: PreparedTree,
    private readonly runIndex: number,
  ) {
    const { checkTimeoutMs, env } = tree.environment.settings
    this.#limits = new TimeLimits(checkTimeoutMs)
    // Bytecode would count as a write to the tree.
    this.#env = { ...pinnedVariables(env), PYTHONDONTWRITEBYTECODE: '1' }
  }

  refreshBeforeNext(): void {
    this.#context = undefined
  }

  /** Runs one command, or any number of expressions, in one sandbox. Only for use inside `tree.use`. */
  async run(commands: string[], { keepsServices = false } = {}): Promise<GroupRun> {
    const { tree } = this
    const context = this.#context ?? (await tree.use(async (fresh) => fresh))
    this.#context = context
    if (tree.buildFailure) {
      const runs = commands.map((command) => unbuiltRun(command, `The build ${tree.buildFailure}`))
      return { runs, wroteFiles: false, reachedService: false }
    }
    const services = keepsServices ? undefined : watchServices(tree, context)
    const temporary = commands.length > 1 ? watchTemporaryFiles(services?.context ?? context) : undefined
    const limitMs = this.#limits.limitFor(commands.length === 1 ? commands[0] : '')
    const began = Date.now()
    const exits = await this.#execute((temporary ?? services)?.context ?? context, commands, limitMs)
    const span = { began, ended: Date.now() }
    const writes = tree.findWrites()
    const destruction = await describeDestruction(tree, context.root, writes)
    const runs = exits.map((exit, index): InputRun => {
      const run = { ...readExit(commands[index] ?? '', exit, context, limitMs), ...span }
      return destruction ? { ...run, trouble: { kind: 'destructive', message: destruction } } : run
    })
    for (const { command, trouble, exitCode } of runs) {
      if (trouble?.kind === 'hangs') this.#limits.noteHang(command)
      else if (runs.length === 1) this.#limits.noteFinished(command, span.ended - began, exitCode === 0)
    }
    const reachedService = services?.hadEffect() ?? false
    if (writes.length > 0 || reachedService) this.refreshBeforeNext()
    return { runs, wroteFiles: writes.length > 0 || temporary?.hadEffect() === true, reachedService }
  }

  async #execute(context: ExecContext, commands: string[], limitMs: number): Promise<InputExit[]> {
    const env = this.#env
    const expressions = commands.flatMap((command) => parseExpression(command) ?? [])
    if (expressions.length > 0) return evaluateExpressions(context, expressions, { env, limitMsEach: limitMs })
    return [await runCommand(context, commands[0] ?? '', { env, limitMs, runIndex: this.runIndex })]
  }
}

/** How much an input printed before it was stopped is chance, so none of that is in its outcome. */
function readExit(command: string, exit: InputExit, context: ExecContext, limitMs: number) {
  const substitutions = machineSubstitutions(context)
  const [stdout = '', stderr = ''] = [exit.stdout, exit.stderr].map((text) =>
    substitute(plainText(text), substitutions),
  )
  const stopped = (outcome: string, trouble: InputRun['trouble']) => ({ command, outcome, stderr, trouble })
  if (exit.stdout.length + exit.stderr.length >= mostOutput)
    return stopped('(printed over 1 MB)', { kind: 'too-long', message: 'prints over 1 MB' })
  if (exit.code === undefined)
    return stopped('(did not finish)', { kind: 'hangs', message: `did not finish within ${formatDuration(limitMs)}` })
  return { command, outcome: outcomeOf(command, { stdout, stderr, code: exit.code }), exitCode: exit.code, stderr }
}
