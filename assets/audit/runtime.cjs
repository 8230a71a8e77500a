// What instrumented code calls. One round is one test file, loaded afresh, with one mutant switched on or none.
const { appendFileSync, readFileSync } = require('node:fs')

// Taken now, since tests may replace them.
const { stringify } = JSON
const { setTimeout, clearTimeout } = globalThis
const clock = process.hrtime.bigint
const now = () => Number(clock()) / 1e6

/** How long this thread has been kept waiting for a processor, where the system says. */
function starvedMs() {
  try {
    return Number(readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[1]) / 1e6
  } catch {
    return 0
  }
}

const sighting = () => ({ reach: new Set(), assertions: new Set() })

/** `job` has the log's path, the rounds and their limits. */
exports.start = (job) => {
  const log = (event) => appendFileSync(job.log, `${stringify({ round: round.id, ...event })}\n`)
  const running = new Map()
  const outside = new Map()
  let round = {}
  let turns = 0
  let mostOutside = 0

  const witnesses = () => (running.size > 0 ? running.values() : [outside.get(round.id)])
  function turn() {
    // Counting turns finds an endless loop however busy the machine is.
    if (++turns > round.mostTurns) throw new Error('tieoff: endless loop')
  }
  function on(id) {
    turn()
    if (round.traces) for (const witness of witnesses()) witness.reach.add(id)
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
      const latest = [...running.values()].findLast((test) => test.definition === undefined)
      if (latest) latest.definition = id
    },
    check(id) {
      if (round.traces) for (const witness of witnesses()) witness.assertions.add(id)
    },
    refuse() {
      for (const test of running.values()) test.refused = true
    },
  }

  const lists = ({ reach, assertions }) => ({ reach: [...reach], assertions: [...assertions] })
  const driver = {
    /** Comes before the round's file loads, and again before its tests run. */
    begin(next) {
      round = next
      mostOutside = Math.max(mostOutside, turns)
      turns = 0
      running.clear()
      if (!outside.has(round.id)) outside.set(round.id, sighting())
      log({ type: 'begin' })
    },
    failedToLoad: (error) => log({ type: 'unloadable', message: `${error}` }),
    end: () => log({ type: 'end', turns: mostOutside, ...lists(outside.get(round.id)) }),
    beforeTest(name, handle = name) {
      mostOutside = Math.max(mostOutside, turns)
      turns = 0
      running.set(handle, { ...sighting(), name, began: now(), starved: starvedMs() })
    },
    afterTest(handle, more) {
      const test = running.get(handle)
      if (!test) return
      running.delete(handle)
      const { name, definition, refused } = test
      const ms = now() - test.began
      const starved = ms > 100 && starvedMs() - test.starved > ms / 2
      const looped = turns > round.mostTurns
      if (round.traces || refused || ms > 100 || looped || more)
        log({ type: 'test', name, definition, ms, turns, refused, starved, looped, ...lists(test), ...more })
      turns = 0
    },
    /** For node:test, which would wait for ever. Returns a function that calls it off. */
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
