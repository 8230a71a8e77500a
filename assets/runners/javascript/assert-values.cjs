// `assert(a === b)` tells only that it was given `false`. While its error is being made the caller is still on the stack,
// so V8's inspector can read the two sides there. It refuses whatever would have a side effect.
/** @import { Debugger, Session } from 'node:inspector' */
const { AssertionError } = require('node:assert')
const { inspect } = require('node:util')

const testCode = /test|spec|helper|support|check/i
const secretName = /secret|passw|credential|process\.env|(api|access|private|auth)_?(key|token)|\btoken\b/i
const operator = /^(===?|!==?|<=?|>=?|&&|\|\|)$/
const token = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|=>|[=!]==?|[<>]=?|&&|\|\||[\w$.]+|[\s\S]/g
// Literals, classes, and the names that bundlers make up.
const notVariable = /^(true|false|null|undefined|NaN|this|process|JSON|[A-Z][a-z]+)$|^__/
const handover = Symbol.for('tieoff.value')
// Each look takes some milliseconds.
let looksLeft = 30

/** Gives the errors of `assert` and `assert.ok` in test code a hidden `comparedValues`. */
exports.watchAssertions = () => {
  Object.defineProperty(AssertionError.prototype, 'operator', {
    configurable: true,
    set(value) {
      Object.defineProperty(this, 'operator', { value, writable: true, enumerable: true, configurable: true })
      if (value !== '==' || this.expected !== true || this.actual) return
      try {
        const values = readCaller()
        if (values) Object.defineProperty(this, 'comparedValues', { value: values, configurable: true })
      } catch {
        // The assertion must fail as it always does, also in a Node that has no inspector.
      }
    },
  })
}

function readCaller() {
  const frames = String(new Error().stack).split('\n').slice(1)
  const depth = frames.findIndex((frame) => !frame.includes(__filename) && !/[( ]node:|<anonymous>\)/.test(frame))
  const caller = (frames[depth] ?? '').replace(/^.*?\(/, '').replace(process.cwd(), '')
  const isOwn = caller.includes(__dirname) || caller.includes('/node_modules/')
  if (isOwn || !testCode.test(caller) || looksLeft-- <= 0) return undefined

  const session = new (require('node:inspector').Session)()
  /** @type {Map<string, string>} */
  const urls = new Map()
  /** @type {string | undefined} */
  let values
  session.connect()
  try {
    session.on('Debugger.scriptParsed', ({ params }) => urls.set(params.scriptId, params.url))
    session.once('Debugger.paused', ({ params }) => {
      const isCaller = (/** @type {Debugger.CallFrame} */ { location }) =>
        !/^node:|assert-values\.cjs$/.test(urls.get(location.scriptId) ?? 'node:')
      const frame = params.callFrames.find(isCaller)
      try {
        values = frame && describeCondition(session, frame)
      } catch {
        // Node would print what a listener throws as a warning.
      }
    })
    ask(session, 'Debugger.enable')
    ask(session, 'Debugger.pause')
  } finally {
    session.disconnect()
  }
  return values
}

/**
 * A session in the same thread answers at once.
 * @param {Session} session
 * @param {string} method
 * @param {object} params
 */
function ask(session, method, params = {}) {
  /** @type {{ scriptSource?: string, exceptionDetails?: object, result?: import('node:inspector').Runtime.RemoteObject }} */
  let answer = {}
  session.post(method, params, (_, result) => {
    answer = result ?? {}
  })
  return answer
}

/**
 * @param {Session} session
 * @param {Debugger.CallFrame} frame
 */
function describeCondition(session, { callFrameId, location }) {
  const { scriptSource = '' } = ask(session, 'Debugger.getScriptSource', { scriptId: location.scriptId })
  const lines = scriptSource.split('\n').slice(location.lineNumber, location.lineNumber + 20)
  const parts = splitFirstArgument(lines.join('\n').slice(location.columnNumber))
  /** @param {string} expression */
  const read = (expression) => (secretName.test(expression) ? undefined : evaluate(session, callFrameId, expression))
  const compared = parts.map((part) => (operator.test(part) ? part : (read(`(${part})`) ?? '?')))
  // A table that is looked up may hold a sealed test's other cases, and the comparison has the entry that matters.
  const isTable = (/** @type {string} */ name) => parts.length > 1 && parts.some((part) => part.includes(`${name}[`))
  const names = new Set(parts.flatMap(variablesIn).filter((name) => !isTable(name)))
  const variables = [...names].flatMap((name) => {
    const value = read(name)
    return value === undefined ? [] : `${name}: ${value}`
  })
  return [...(parts.length > 1 ? [`compared: ${compared.join(' ')}`] : []), ...variables.slice(0, 5)].join('\n')
}

/**
 * The operands and operators at the top level of a call's first argument.
 * @param {string} call
 */
function splitFirstArgument(call) {
  const parts = ['']
  let depth = 0
  for (const [text] of call.slice(call.indexOf('(') + 1).matchAll(token)) {
    if (depth === 0 && (text === ',' || text === ')')) return parts
    if ('([{'.includes(text)) depth++
    if (')]}'.includes(text)) depth--
    if (depth === 0 && operator.test(text)) parts.push(text, '')
    else parts[parts.length - 1] += text
  }
  return []
}

/**
 * Variables and their members. Of a method that is called, its object.
 * @param {string} expression
 */
function variablesIn(expression) {
  const tokens = expression.match(token) ?? []
  const names = tokens.map((text, index) => (tokens[index + 1] === '(' ? text.replace(/\.?[\w$]+$/, '') : text))
  return names.filter((name) => /^[a-zA-Z_$][\w$.]*$/.test(name) && !notVariable.test(name))
}

/**
 * The value as text, or undefined if it is a function or cannot be had without running something that has effects.
 * @param {Session} session
 * @param {string} callFrameId
 * @param {string} expression
 */
function evaluate(session, callFrameId, expression) {
  const limits = { throwOnSideEffect: true, silent: true, timeout: 200 }
  const boxed = { callFrameId, expression: `[${expression}]`, ...limits }
  const { result, exceptionDetails } = ask(session, 'Debugger.evaluateOnCallFrame', boxed)
  if (exceptionDetails || !result) return undefined
  const functionDeclaration = 'function () { globalThis[Symbol.for("tieoff.value")] = this }'
  ask(session, 'Runtime.callFunctionOn', { objectId: result.objectId, functionDeclaration })
  const [value] = Reflect.get(globalThis, handover)
  Reflect.deleteProperty(globalThis, handover)
  if (typeof value === 'function') return undefined
  const text = inspect(value, { depth: 3, breakLength: Infinity, maxArrayLength: 30, customInspect: false })
  // Half of a secret would no longer be recognised and masked, so the cut falls between words where it can.
  return text.length <= 400 ? text : `${text.slice(0, 400).replace(/(?<=[^\w+/=.-])[\w+/=.-]{1,200}$/, '')}…`
}
