import { evaluateExpressions } from '../../../src/inputs/expressions/evaluate-expressions.js'
import { parseExpression } from '../../../src/inputs/expressions/expression.js'
import { createExecContext } from '../../support/exec-context.js'

/** Evaluates all the commands in one call, and gives each with its output, its error and how it ended. */
export async function evaluateIn(root, commands, { env = {}, limitMsEach = 60_000, timeoutMs = 120_000 } = {}) {
  const context = createExecContext(root, { timeoutMs })
  const exits = await evaluateExpressions(context, commands.map(parseExpression), { env, limitMsEach })
  const describe = ({ stdout, stderr, code }) =>
    `${stdout}${stderr && `! ${stderr}`}${code === 0 ? '' : `(${code ?? 'hangs'})`}`.trim()
  return exits.map((exit, at) => [commands[at], describe(exit)])
}

export const commandsOf = (cases) => cases.map(([command]) => command)
