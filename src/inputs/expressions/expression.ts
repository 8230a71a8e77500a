/** An input that is one expression: `python: shop.cart.total([1, 2])`, or `js src/cart.ts: total([1, 2])`. */
export interface Expression {
  language: 'python' | 'js'
  /** The module whose names are in scope. */
  module?: string
  source: string
}

const form =
  /^(python3?|py|js|javascript|ts|typescript|node)(?:[ \t]+((?:node:)?[\p{L}\d_@.~][\p{L}\d_@.~/[\]+-]*))?:(\s*)(\S.*)$/su
/** A shell refuses a bracket straight after a word. */
const startsWithCall = /^[\w$.]+\(/
const scriptPath = /\/|^node:|\.[cm]?[jt]sx?$/

/** Undefined for a shell command. */
export function parseExpression(command: string): Expression | undefined {
  const [, label, module, gap, source] = form.exec(command.trim()) ?? []
  if (!label || !source) return undefined
  const language = label.startsWith('py') ? 'python' : 'js'
  if (module === undefined) return { language, source }
  // `python app.py:8000` and `ts build: done` could be programs with their arguments.
  const mayBeProgram = !gap || (/^(ts|node)$/.test(label) && !scriptPath.test(module))
  return mayBeProgram && !startsWithCall.test(source) ? undefined : { language, module, source }
}
