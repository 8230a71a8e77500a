/** @import { AssertionFailure } from '../../types/reporters.js' */
const { inspect } = require('node:util')

/** @param {unknown} value */
const show = (value) => inspect(value, { depth: 6, breakLength: 100, maxStringLength: 500 })

/**
 * What an error says, with the values that it compared where its message leaves them out.
 * @param {unknown} thrown
 * @returns {string}
 */
exports.explain = function explain(thrown, depth = 0) {
  const error = /** @type {AssertionFailure | undefined} */ (thrown)
  if (typeof error?.message !== 'string') return typeof thrown === 'string' ? thrown : `Thrown: ${show(thrown)}`
  const { name = 'Error', expected, actual, cause } = error
  const message = error.message.replace(/(The expression evaluated to a falsy value):[\s\S]*/, '$1.').trim()
  const lines = [`${name}: ${message}`]
  const isComplete =
    error.generatedMessage && message === error.message.trim() && !/Lines skipped|\.\.\.$/.test(message)
  if (error.comparedValues) lines.push(error.comparedValues)
  else if (!isComplete && (expected !== undefined || actual !== undefined))
    lines.push(`expected: ${show(expected)}`, `actual: ${show(actual)}`)
  // Only the trace says which file has the syntax error.
  const [, place] = /^(?:file:\/\/)?(\/.*):\d+\n/.exec(String(error.stack)) ?? []
  if (place && name === 'SyntaxError') lines.push(`in ${place}`)
  if (cause?.message && depth < 3) lines.push(`caused by ${explain(cause, depth + 1)}`)
  return lines.join('\n')
}
