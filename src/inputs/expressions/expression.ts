import type { ExecContext } from '../../runners/index.js'

/** An input that is one expression: `python: shop.cart.total([1, 2])`, or `js src/cart.ts: total([1, 2])`. */
export interface Expression {
  language: 'python' | 'js'
  /** The module whose names are in scope. */
  module?: string
  source: string
}

/** What a command would have given: the value on stdout, or a thrown error on stderr with exit code 1. */
export interface ExpressionExit {
  stdout: string
  stderr: string
  /** Absent if it did not end within the limit. */
  code?: number
}

/** Undefined for a shell command. */
export function parseExpression(command: string): Expression | undefined {
  return command ? undefined : undefined
}

/** Evaluates expressions, those of one language in one process. None sees the state that another has left in a module. */
export async function evaluateExpressions(
  execContext: ExecContext,
  expressions: Expression[],
  options: { env: Record<string, string>; limitMsEach: number },
): Promise<ExpressionExit[]> {
  throw new Error(`TODO(expressions) ${[execContext, expressions, options]}`)
}
