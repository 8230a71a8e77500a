// Loads a project's modules through jiti, whatever their format, and puts their exports in an expression's scope.
const { existsSync, readFileSync } = require('node:fs')
const { isBuiltin } = require('node:module')
const { basename, dirname, join, resolve } = require('node:path')
const { createLoader } = require('./loader.cjs')

/** @import { JSXOptions } from 'jiti' with { 'resolution-mode': 'import' } */

const top = process.cwd()

/**
 * The nearest settings at or above a folder. Vite's templates keep theirs in tsconfig.app.json.
 * @param {string} folder
 * @returns {string | undefined}
 */
function findSettings(folder) {
  const files = ['tsconfig.json', 'tsconfig.app.json', 'jsconfig.json']
    .map((name) => join(folder, name))
    .filter(existsSync)
  const found = files.find((file) => readFileSync(file, 'utf8').includes('"paths"')) ?? files[0]
  return found ?? (folder.length > top.length ? findSettings(dirname(folder)) : undefined)
}

/**
 * @param {string | undefined} settings
 * @returns {JSXOptions}
 */
function jsxOptions(settings) {
  const text = settings ? readFileSync(settings, 'utf8') : ''
  /** @param {string} name */
  const option = (name) => new RegExp(`(?<!//\\s*)"${name}"\\s*:\\s*"([^"]*)"`).exec(text)?.[1]
  if (option('jsx') === 'react' || option('jsxFactory'))
    return { runtime: 'classic', pragma: option('jsxFactory'), pragmaFrag: option('jsxFragmentFactory') }
  return { runtime: 'automatic', importSource: option('jsxImportSource') }
}

/**
 * A default export goes by its own name and by its file's. If it is an object, so do its members.
 * @param {Record<string, unknown>} scope
 * @param {any} exported
 * @param {string} moduleName
 */
function addExports(scope, exported, moduleName) {
  const main = exported?.default ?? exported
  const fileName = basename(moduleName).replace(/\..*/, '')
  const ofFile = fileName.replace(/-(\w)/g, (_, letter) => letter.toUpperCase())
  const isFunction = typeof main === 'function'
  // A module with only named exports may be about to gain one of its file's name.
  const hasDefault = isFunction || Object.keys(exported ?? {}).includes('default') || Array.isArray(main)
  if (hasDefault && !(ofFile in globalThis)) scope[ofFile] = main
  if (isFunction && main.name) scope[main.name] = main
  scope.exports = exported
  const prototype = main && typeof main === 'object' && !Array.isArray(main) ? Object.getPrototypeOf(main) : null
  for (const name of Object.getOwnPropertyNames(prototype ?? {})) {
    const method = Object.getOwnPropertyDescriptor(prototype, name)?.value
    if (typeof method === 'function' && !(name in {})) scope[name] = method.bind(main)
  }
  for (const owner of [main, exported].filter((each) => Object(each) === each)) {
    // An export that is a variable may change while the expression runs.
    for (const name of Object.keys(owner)) {
      const set = (/** @type {unknown} */ value) => Reflect.set(owner, name, value)
      Object.defineProperty(scope, name, { get: () => owner[name], set, configurable: true })
    }
  }
}

/**
 * In a monorepo, the first file that is loaded tells whose settings apply.
 * @param {string | undefined} moduleName A path from the top of the tree, or a package.
 * @param {string} expression
 */
async function openProject(moduleName, expression) {
  const firstFile = moduleName ?? /(?:require\(|jitiImport\(|from)\s*["'](\.\/[^"']+)/.exec(expression)?.[1]
  const settings = findSettings(firstFile ? dirname(resolve(firstFile)) : top)
  const jsx = jsxOptions(settings)
  const filename = join(top, 'expression.tsx')
  const jiti = createLoader(filename, { tsconfigPaths: settings ?? false, jsx })
  /** @type {Record<string, unknown>} */
  const scope = Object.assign(Object.create(null), { require: jiti, jitiImport: jiti.import })
  if (moduleName) {
    const path = moduleName.startsWith('.') ? moduleName : `./${moduleName}`
    const found =
      isBuiltin(moduleName) && moduleName.includes(':')
        ? moduleName
        : (jiti.esmResolve(path, { try: true }) ?? jiti.esmResolve(moduleName, { try: true }))
    if (!found) throw new Error(`Cannot find module '${path}'`)
    addExports(scope, await jiti.import(found), moduleName)
  }
  /** @param {string} source */
  const transform = (source) => {
    const code = jiti.transform({ source, filename, ts: true, async: true, jsx })
    if (code.includes('__JITI_ERROR__')) throw new SyntaxError('It does not parse.')
    return code.replace(/\/\* v\d+-\w+ \*\/\s*$/, '')
  }
  return { scope, transform }
}

module.exports = { openProject }
