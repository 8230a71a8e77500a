// Bun and Playwright let only a test file declare a test. Their canary is tried when the process has run its last one.
/** @import { TestModule } from '../../types/reporters.js' */
const { body, loadedLibraries, watchMatchers } = require('./canary.cjs')

/**
 * Call it before any of the project's code has loaded. The function that it gives tries the canary on the runner's
 * module as the tests last had it, and gives the canary's failure, or nothing if the canary was fooled.
 * @param {TestModule} original
 * @returns {(...current: TestModule[]) => string | undefined}
 */
exports.plant = ({ test, it, describe, expect }) => {
  watchMatchers(expect)
  /** @param {TestModule} now */
  const isIntact = (now) => now.test === test && now.it === it && now.describe === describe && now.expect === expect
  return (...current) => {
    try {
      if (current.every(isIntact)) body({ ...loadedLibraries(), expect })
      return undefined
    } catch (error) {
      return /** @type {Error} */ (error).message
    }
  }
}
