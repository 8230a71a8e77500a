// Watches how a test file's process ends. node:test itself takes any exit with code 0 for a pass.
/** @import { NodeTestEvent } from '../../types/reporters.js' */
/** @typedef {NonNullable<Parameters<typeof import('node:test').beforeEach>[0]>} Hook */
const { AsyncResource } = require('node:async_hooks')
const { writeSync } = require('node:fs')
const { pathToFileURL } = require('node:url')
const { isMainThread } = require('node:worker_threads')
const { explain } = require('./explain.cjs')

const { stringify } = JSON
/** @param {NodeTestEvent} event */
const send = (event) => writeSync(3, `${stringify(event)}\n`)
exports.send = send
// A test that is declared in this scope belongs to no other test.
exports.outside = new AsyncResource('outside')

/**
 * A test file's hooks may open what only its tests close, so they skip the canary. Hooks from other files still run.
 * @param {string[]} places
 */
function skipOwnHooksForCanary(places) {
  const { canary } = require('./job.json')
  const runner = require('node:test')
  /** @type {(hook: Hook, self: unknown, args: Partial<Parameters<Hook>>) => unknown} */
  const unlessCanary = (hook, self, args) => (args[0]?.name === canary ? args[1]?.() : Reflect.apply(hook, self, args))
  for (const name of /** @type {const} */ (['beforeEach', 'afterEach'])) {
    const add = runner[name]
    runner[name] = (hook, options) => {
      const caller = String(new Error().stack).split('\n')[2] ?? ''
      const isOwn = typeof hook === 'function' && places.some((place) => caller.includes(`${place}:`))
      return add(isOwn ? new Proxy(hook, { apply: unlessCanary }) : hook, options)
    }
  }
}

function watch() {
  const file = require('node:fs').realpathSync(process.argv[1] ?? '')
  const entry = pathToFileURL(file).href
  skipOwnHooksForCanary([file, entry])
  require('./canary.cjs').watchTestFunctions(require('node:test'))
  require('./assert-values.cjs').watchAssertions()
  // Processes that the tests fork inherit these options, but not the channel.
  process.execArgv.splice(0, 2)
  process.on('uncaughtExceptionMonitor', (error) => send({ type: 'uncaught', message: explain(error) }))
  process.on('exit', () => send({ type: 'exit', code: Number(process.exitCode ?? 0) }))
  process.once('beforeExit', () => {
    send({ type: 'idle' })
    if (process.mainModule) send({ type: process.mainModule.loaded ? 'loaded' : 'unloaded' })
    // The module is cached, so this only shows whether it ran to its last line.
    else
      import(entry).then(
        () => send({ type: 'loaded' }),
        (error) => send({ type: 'uncaught', message: explain(error) }),
      )
  })
}

if (isMainThread && process.execArgv[0]?.endsWith('node-test-preload.cjs') && !process.send) watch()
