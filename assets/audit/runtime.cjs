// What instrumented code calls. A round is one run of one test file, with at most one mutant switched on.
/** @import { AuditJob, AuditRound, Coverage, RoundEvent, RunningTest } from '../types/audit.js' */
const { appendFileSync, readFileSync } = require('node:fs')

// Taken now, since tests may replace them.
const { stringify } = JSON
const { setTimeout, clearTimeout } = globalThis
const clock = process.hrtime.bigint
const now = () => Number(clock()) / 1e6

/** How long this thread has been kept waiting for a processor, where the system says. */
function msWaitedForCpu() {
  try {
    return Number(readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[1]) / 1e6
  } catch {
    return 0
  }
}

/** @returns {Coverage} */
const emptyCoverage = () => ({ reach: new Set(), assertions: new Set() })

/** @param {AuditJob} job */
exports.start = (job) => {
  /** @param {RoundEvent} event */
  const log = (event) => appendFileSync(job.log, `${stringify({ round: round.id, ...event })}\n`)
  /** @type {Map<string, RunningTest>} */
  const running = new Map()
  /**
   * By round, what ran outside any test.
   * @type {Map<number, Coverage>}
   */
  const outside = new Map()
  /** @type {AuditRound} */
  let round = { id: -1 }
  let turns = 0
  let mostOutside = 0

  const coverageOutside = () => /** @type {Coverage} */ (outside.get(round.id))
  const activeCoverage = () => (running.size > 0 ? running.values() : [coverageOutside()])
  function turn() {
    // A turn is a call from instrumented code. Counting them finds an endless loop however busy the machine is.
    if (++turns > (round.mostTurns ?? Infinity)) throw new Error('tieoff: endless loop')
  }
  /** @param {number} id */
  function on(id) {
    turn()
    if (round.traces) for (const coverage of activeCoverage()) coverage.reach.add(id)
    return id === round.mutant
  }

  globalThis.__tieoff = {
    on,
    turn,
    value(id, value) {
      if (typeof value === 'boolean') return on(id) ? !value : value
      if (typeof value === 'number') return on(id + 1) ? value + 1 : value
      if (typeof value === 'string') return on(id + 2) ? `${value}?` : value
      return Array.isArray(value) && value.length > 0 && on(id + 3) ? value.flatMap((x) => [x, x]) : value
    },
    test: (id, test) => (round.only && !round.only.includes(id) && test.skip) || test,
    enter(id) {
      const latest = [...running.values()].filter((test) => test.definition === undefined).pop()
      if (latest) latest.definition = id
    },
    check(id) {
      if (round.traces) for (const coverage of activeCoverage()) coverage.assertions.add(id)
    },
    refuse() {
      for (const test of running.values()) test.refused = true
    },
  }

  /** @param {Coverage} coverage */
  const lists = ({ reach, assertions }) => ({ reach: [...reach], assertions: [...assertions] })
  const driver = {
    /**
     * Comes before the round's file loads, and again before its tests run.
     * @param {AuditRound} next
     */
    begin(next) {
      round = next
      mostOutside = Math.max(mostOutside, turns)
      turns = 0
      running.clear()
      if (!outside.has(round.id)) outside.set(round.id, emptyCoverage())
      log({ type: 'begin' })
    },
    /** @param {unknown} error */
    failedToLoad: (error) => log({ type: 'unloadable', message: `${error}` }),
    end: () => log({ type: 'end', turns: mostOutside, ...lists(coverageOutside()) }),
    /** @param {string} name */
    beforeTest(name, handle = name) {
      mostOutside = Math.max(mostOutside, turns)
      turns = 0
      running.set(handle, { ...emptyCoverage(), name, began: now(), waitedMs: msWaitedForCpu() })
    },
    /**
     * @param {string} handle
     * @param {{ hung: boolean }} [more]
     */
    afterTest(handle, more) {
      const test = running.get(handle)
      if (!test) return
      running.delete(handle)
      const { name, definition, refused } = test
      const ms = now() - test.began
      const starved = ms > 100 && msWaitedForCpu() - test.waitedMs > ms / 2
      const looped = turns > (round.mostTurns ?? Infinity)
      if (round.traces || refused || ms > 100 || looped || more)
        log({ type: 'test', name, definition, ms, turns, refused, starved, looped, ...lists(test), ...more })
      turns = 0
    },
    /**
     * For node:test, which would wait for ever. Returns a function that cancels the limit.
     * @param {string} handle
     */
    limit(handle) {
      const timer = setTimeout(() => {
        driver.afterTest(handle, { hung: true })
        process.exit(1)
      }, job.limitMs)
      timer.unref()
      return () => clearTimeout(timer)
    },
  }
  return driver
}
