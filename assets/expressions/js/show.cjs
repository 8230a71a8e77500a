// Prints a value whole and on one line: plain data as compact JSON, and anything else with the name of its type.
const { types } = require('node:util')

/** More than these could not be shown, and a generator may have no end. */
const mostItems = 500_000

/**
 * @param {any} value
 * @param {unknown[]} outer The objects that the value lies in.
 * @returns {Promise<string>}
 */
async function show(value, outer = []) {
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value === 'function') return value.name ? `[Function ${value.name}]` : '[Function]'
  if (typeof value !== 'object' || value === null || types.isRegExp(value)) return String(value)
  if (outer.includes(value)) return '[Circular]'
  const inner = [...outer, value]
  if (types.isPromise(value)) return show(await value, inner)

  const isIterable = Symbol.iterator in value || Symbol.asyncIterator in value
  if (Array.isArray(value) || (isIterable && typeof value.next === 'function')) return showItems(value, inner)
  const name = Object.getPrototypeOf(value)?.constructor?.name ?? ''
  if (name === 'Object' || name === '') return showProperties(value, inner)
  if (value instanceof Error) return `${name}(${JSON.stringify(value.message)})`
  if (name === 'Response' && typeof value.text === 'function')
    return `${name} ${await showProperties({ status: value.status, body: value.text() }, inner)}`
  if (types.isAnyArrayBuffer(value)) return `${name}(${await showItems(new Uint8Array(value), inner)})`
  if (typeof value.toJSON === 'function' && !Buffer.isBuffer(value))
    return `${name}(${await show(value.toJSON(), inner)})`
  if (Symbol.iterator in value) return `${name}(${await showItems(value, inner)})`
  return `${name} ${await showProperties(value, inner)}`
}

/**
 * @param {Iterable<unknown> | AsyncIterable<unknown>} items
 * @param {unknown[]} outer
 */
async function showItems(items, outer) {
  const shown = []
  for await (const item of items) {
    if (shown.push(await show(item, outer)) > mostItems) throw new RangeError(`It has more than ${mostItems} items.`)
  }
  return `[${shown.join(',')}]`
}

/**
 * As in JSON, a property that is undefined is left out.
 * @param {object} object
 * @param {unknown[]} outer
 */
async function showProperties(object, outer) {
  const shown = []
  for (const [key, value] of Object.entries(object)) {
    if (value !== undefined) shown.push(`${JSON.stringify(key)}:${await show(value, outer)}`)
  }
  return `{${shown.join(',')}}`
}

module.exports = { show }
