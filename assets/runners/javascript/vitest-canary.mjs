// A setup file, so it runs before each test file and adds to its tests.
import { createRequire } from 'node:module'

const require = createRequire(import.meta.url)
/** @type {typeof import('./canary.cjs')} */
const canary = require('./canary.cjs')
/** @type {typeof import('./assert-values.cjs')} */
const { watchAssertions } = require('./assert-values.cjs')
const { title, body, moveLast, loadedLibraries, watchTestFunctions, watchMatchers } = canary
// Not imported, since the project's own copy cannot be found from this folder.
const { test, beforeAll, expect, chai } = globalThis.__vitest_index__

watchAssertions()
watchMatchers(expect)
watchTestFunctions(globalThis)
test(title, () => body({ ...loadedLibraries(), expect: Reflect.get(globalThis, 'expect') ?? expect, chai }))
// Which argument is the file depends on the version, and newer ones refuse a function that names them.
beforeAll(new Proxy(() => {}, { apply: (_, __, args) => moveLast(args.find((arg) => arg?.filepath)?.tasks) }))
