// Turns an expression, with any statements before it, into a function. V8 itself is asked what parses.
const { compileFunction } = require('node:vm')

const expressionFile = '<expression>'

/** @typedef {{ run: (scope: object) => Promise<unknown>, hasValue: boolean }} Compiled */

/**
 * @param {string} body
 * @returns {Compiled['run']}
 */
function compileBody(body) {
  const code = `with (arguments[0]) return (async () => {${body}\n})()`
  return /** @type {Compiled['run']} */ (compileFunction(code, [], { filename: expressionFile }))
}

/** @param {string} body */
function tryBody(body) {
  try {
    return compileBody(body)
  } catch {
    return undefined
  }
}

/**
 * The last expression is the longest ending that is one, and that has whole statements before it.
 * @param {string} source
 * @returns {Compiled}
 */
function compileScript(source) {
  const text = source.replace(/[\s;]+$/, '')
  for (const at of [0, ...[...text.matchAll(/[;}\n]/g)].map(({ index }) => index + 1)]) {
    const statements = text.slice(0, at)
    const run = tryBody(`${statements}\n;return (${text.slice(at)}\n)`)
    // An `@` parses only where the statements end inside a comment.
    if (run && tryBody(statements) && !tryBody(`${statements}@`)) return { run, hasValue: true }
  }
  return { run: compileBody(source), hasValue: false }
}

/**
 * @param {string} source
 * @param {(source: string) => string} transform Takes out types, JSX and `import` statements. It is slow to load.
 */
function compileExpression(source, transform) {
  try {
    return compileScript(source)
  } catch (error) {
    try {
      return compileScript(transform(source))
    } catch {
      throw error
    }
  }
}

module.exports = { compileExpression, expressionFile }
