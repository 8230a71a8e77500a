// Runs in every page before its own scripts, and tells tieoff whether the page is still at work.
;(() => {
  const tieoff = {}
  Object.defineProperty(window, '__tieoff', { value: tieoff })
  const { setTimeout: schedule, clearTimeout: cancel, requestAnimationFrame: nextFrame } = window

  const pending = new Map()
  const runsSinceInput = new Map()
  const repeating = new Set()
  window.setTimeout = (callback, delay, ...rest) => {
    if (typeof callback !== 'function') return schedule(callback, delay, ...rest)
    const name = `${delay} ${Function.prototype.toString.call(callback).slice(0, 200)}`
    const run = function (...values) {
      pending.delete(id)
      runsSinceInput.set(name, (runsSinceInput.get(name) ?? 0) + 1)
      // A clock or a poll would otherwise keep the page busy for ever.
      if (runsSinceInput.get(name) >= 4) repeating.add(name)
      return callback.apply(this, values)
    }
    const id = schedule(run, delay, ...rest)
    if (!repeating.has(name) && !tieoff.isInspecting) pending.set(id, Number(delay) || 0)
    return id
  }
  for (const name of ['clearTimeout', 'clearInterval']) {
    window[name] = (id) => {
      pending.delete(id)
      cancel(id)
    }
  }
  for (const type of ['pointerdown', 'keydown', 'input']) addEventListener(type, () => runsSinceInput.clear(), true)

  let changes = 0
  new MutationObserver(() => changes++).observe(document, { subtree: true, childList: true, characterData: true })

  /** Lets a frame pass, or a spell of waiting. Timers longer than `longestMs` do not count as work. */
  tieoff.activity = async (longestMs) => {
    const isWaiting = () =>
      document.readyState !== 'complete' || [...pending.values()].some((delay) => delay <= longestMs)
    // Looking from in here costs next to nothing, unlike each question from outside.
    for (let looks = 0; isWaiting(); looks++) {
      if (looks === 20) return { isWaiting: true, isChanging: true }
      await new Promise((resolve) => schedule(resolve, 20))
    }
    const before = changes
    await new Promise((resolve) => {
      nextFrame(() => schedule(resolve, 10))
      schedule(resolve, 250)
    })
    const isEnding = (animation) =>
      animation.playState === 'running' && animation.effect?.getComputedTiming().endTime <= Math.min(longestMs, 1000)
    return {
      isWaiting: isWaiting(),
      isChanging: changes !== before || document.getAnimations().some(isEnding),
    }
  }

  tieoff.storage = { reads: 0, writes: 0, marks: [] }
  for (const [type, method, tally] of [
    [Storage, 'getItem', 'reads'],
    [Storage, 'setItem', 'writes'],
    [IDBFactory, 'open', 'reads'],
    [IDBObjectStore, 'put', 'writes'],
    [IDBObjectStore, 'add', 'writes'],
  ]) {
    const original = type.prototype[method]
    type.prototype[method] = function (...values) {
      if (!/theme|dark|mode|lang|locale|consent|debug/i.test(type === Storage ? values[0] : '')) tieoff.storage[tally]++
      const result = original.apply(this, values)
      if (typeof result === 'string')
        tieoff.storage.marks = [...new Set([...tieoff.storage.marks, ...(result.match(/zq[a-z]{6}/g) ?? [])])]
      return result
    }
  }

  // A replay follows one tab, so links that ask for a new one open in this one.
  addEventListener('click', ({ target }) => target.closest?.('a[target=_blank]')?.removeAttribute('target'), true)
})()
