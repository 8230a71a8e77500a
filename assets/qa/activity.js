// Runs in every page before its own scripts, and tells tieoff whether the page is still at work.
/** @import { PageTools } from '../types/browser.js' */
;(() => {
  const tieoff = /** @type {PageTools} */ ({})
  Object.defineProperty(window, '__tieoff', { value: tieoff })
  /** @type {Window} */
  const page = window
  const { setTimeout: schedule, clearTimeout: cancel, requestAnimationFrame: nextFrame } = page

  /**
   * The delay of each timer that is still to run.
   * @type {Map<number | undefined, number>}
   */
  const pending = new Map()
  /** @type {Map<string, number>} */
  const runsSinceInput = new Map()
  /** @type {Set<string>} */
  const repeating = new Set()
  page.setTimeout = (callback, delay, ...rest) => {
    if (typeof callback !== 'function') return schedule(callback, delay, ...rest)
    const name = `${delay} ${Function.prototype.toString.call(callback).slice(0, 200)}`
    /** @type {(this: unknown, ...values: unknown[]) => unknown} */
    const run = function (...values) {
      pending.delete(id)
      const runs = (runsSinceInput.get(name) ?? 0) + 1
      runsSinceInput.set(name, runs)
      // A clock or a poll would otherwise keep the page busy for ever.
      if (runs >= 4) repeating.add(name)
      return callback.apply(this, values)
    }
    const id = schedule(run, delay, ...rest)
    if (!repeating.has(name) && !tieoff.isInspecting) pending.set(id, Number(delay) || 0)
    return id
  }
  for (const name of /** @type {const} */ (['clearTimeout', 'clearInterval'])) {
    page[name] = (id) => {
      pending.delete(id)
      cancel(id)
    }
  }
  for (const type of ['pointerdown', 'keydown', 'input']) addEventListener(type, () => runsSinceInput.clear(), true)

  let changes = 0
  new MutationObserver(() => changes++).observe(document, { subtree: true, childList: true, characterData: true })

  /** Waits for short timers, and then for one frame. Timers longer than `longestMs` do not count as work. */
  tieoff.activity = async (longestMs) => {
    const isWaiting = () =>
      document.readyState !== 'complete' || [...pending.values()].some((delay) => delay <= longestMs)
    // Polling inside the page is much cheaper than polling from tieoff.
    for (let polls = 0; isWaiting(); polls++) {
      if (polls === 20) return { isWaiting: true, isChanging: true }
      await new Promise((resolve) => schedule(resolve, 20))
    }
    const before = changes
    await new Promise((resolve) => {
      nextFrame(() => schedule(resolve, 10))
      schedule(resolve, 250)
    })
    /** @param {Animation} animation */
    const isEnding = (animation) =>
      animation.playState === 'running' &&
      Number(animation.effect?.getComputedTiming().endTime) <= Math.min(longestMs, 1000)
    return {
      isWaiting: isWaiting(),
      isChanging: changes !== before || document.getAnimations().some(isEnding),
    }
  }

  tieoff.storage = { reads: 0, writes: 0, marks: [] }
  for (const [type, method, tally] of /** @type {const} */ ([
    [Storage, 'getItem', 'reads'],
    [Storage, 'setItem', 'writes'],
    [IDBFactory, 'open', 'reads'],
    [IDBObjectStore, 'put', 'writes'],
    [IDBObjectStore, 'add', 'writes'],
  ])) {
    const prototype = /** @type {Record<typeof method, (...values: string[]) => unknown>} */ (
      /** @type {unknown} */ (type.prototype)
    )
    const original = prototype[method]
    prototype[method] = function (...values) {
      if (!/theme|dark|mode|lang|locale|consent|debug/i.test(type === Storage ? String(values[0]) : ''))
        tieoff.storage[tally]++
      const result = original.apply(this, values)
      if (typeof result === 'string')
        tieoff.storage.marks = [...new Set([...tieoff.storage.marks, ...(result.match(/zq[a-z]{6}/g) ?? [])])]
      return result
    }
  }

  // A replay follows one tab, so links that ask for a new one open in this one.
  addEventListener(
    'click',
    ({ target }) => /** @type {Partial<Element>} */ (target).closest?.('a[target=_blank]')?.removeAttribute('target'),
    true,
  )
})()
