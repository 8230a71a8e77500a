// The first preload of `bun test`. A hook that a preload adds runs once, after the last file.
/** @import { BunTestModule } from '../../types/reporters.js' */
const { writeFileSync } = require('node:fs')
const { join } = require('node:path')

const name = 'bun:test'
/** @type {BunTestModule} */
const original = require(name)
const { withMarkedFailures } = require('./bun-failing.cjs')
Object.assign(original, { test: withMarkedFailures(original.test), it: withMarkedFailures(original.it) })
const tryCanary = require('./closing-canary.cjs').plant(original)

original.afterAll(async () => {
  writeFileSync(join(__dirname, 'canary.txt'), tryCanary(require(name), await import(name)) ?? '')
})
