// jiti, put together as its own entry point does, but with another bridge between CommonJS and ES modules. Its own
// remembers the first value of each export, so a variable that a module exports would never be seen to change.
const { createRequire } = require('node:module')
const { basename, join } = require('node:path')
const { fileURLToPath } = require('node:url')
const { fieldDecorators } = require('./decorators.cjs')

/** @import { Jiti, JitiOptions } from 'jiti' with { 'resolution-mode': 'import' } */

/** A component imports these for its bundler. Each stands for its own name. */
const styleOrImage = /\.(s?css|sass|less|svg|png|jpe?g|gif|webp|avif|woff2?)$/

/** @param {string} name */
const loadPart = (name) => require(join(__dirname, 'jiti/dist', name))

/**
 * What Node imports, in the form that compiled code expects. Every export of CommonJS has its name, as in a bundler.
 * @param {string} id
 */
async function nativeImport(id) {
  if (styleOrImage.test(id)) return { __esModule: true, default: basename(id) }
  const namespace = await import(id)
  const commonJs = require.cache[id.startsWith('file:') ? fileURLToPath(id) : id]
  const exported = commonJs ? commonJs.exports : namespace
  const view = Object.defineProperty({}, '__esModule', { value: true })
  for (const name of Object.keys(Object(exported)).filter((each) => each !== '__esModule')) {
    const set = (/** @type {unknown} */ value) => Reflect.set(exported, name, value)
    Object.defineProperty(view, name, { get: () => exported[name], set, enumerable: true })
  }
  if (commonJs && !('default' in view)) Object.defineProperty(view, 'default', { value: exported })
  return view
}

/**
 * @param {string} filename The file from which paths are resolved.
 * @param {JitiOptions} options
 * @returns {Jiti}
 */
function createLoader(filename, options) {
  /** @type {JitiOptions['transform']} */
  const transform = (given) =>
    loadPart('babel.cjs')({ ...given, interopDefault: true, babel: { plugins: [fieldDecorators] } })
  /** @param {unknown} error */
  const onError = (error) => {
    throw error
  }
  const own = { fsCache: join(__dirname, 'compiled'), interopDefault: false, transform }
  return loadPart('jiti.cjs')(filename, { ...options, ...own }, { nativeImport, createRequire, onError })
}

module.exports = { createLoader }
