// Moving through a run's page by keyboard. Other scripts may claim a key by cancelling its `tieoff:key` event.

import { addKeyHelp } from './key-help.js'

const stops = '.need, details.step'
const fields = 'textarea, select, input:not([type=checkbox], [type=radio]), [contenteditable], dialog'

const handleOf = (stop: HTMLElement) => stop.querySelector<HTMLElement>(':scope > summary') ?? stop

function focusStop(stop: HTMLElement): void {
  const handle = handleOf(stop)
  if (handle.tabIndex < 0) handle.tabIndex = -1
  handle.focus({ preventScroll: true })
  // A card is read from its top, however long it is.
  handle.scrollIntoView({ block: handle === stop ? 'start' : 'nearest' })
}

function move(from: Element, by: 1 | -1): void {
  const all = [...document.querySelectorAll<HTMLElement>(stops)].filter((stop) => handleOf(stop).checkVisibility())
  const at = all.indexOf(from.closest(stops) as HTMLElement)
  const isAhead = (stop: HTMLElement) =>
    from === document.body
      ? stop.getBoundingClientRect().bottom > 0
      : Boolean(from.compareDocumentPosition(stop) & Node.DOCUMENT_POSITION_FOLLOWING)
  const nearest = by > 0 ? all.find(isAhead) : all.findLast((stop) => !isAhead(stop))
  const target = at === -1 ? nearest : all[at + by]
  if (target) focusStop(target)
}

/** Unfolds a row, or a card's first fold. A card without one leads to its step. */
function toggle(stop: HTMLElement): void {
  const fold =
    stop instanceof HTMLDetailsElement
      ? stop
      : stop.querySelector<HTMLDetailsElement>('details:not([data-keep] *, footer *)')
  if (fold) {
    fold.open = !fold.open
    if (!fold.open) focusStop(stop)
    return
  }
  const link = stop.querySelector<HTMLAnchorElement>('a[href^="#step-"]')
  link?.click()
  const row = link && document.getElementById(link.hash.slice(1))
  if (row) focusStop(row)
}

export function listenForKeys(): void {
  if (!document.querySelector(`${stops}, form[data-action], #activity`)) return
  const help = addKeyHelp()
  addEventListener('keydown', (event) => {
    const { key, target } = event
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.defaultPrevented)
    if (!isPlain || !(target instanceof Element) || target.closest(fields)) return
    const stop = target.closest<HTMLElement>(stops)
    if (key === 'j' || key === 'k') move(target, key === 'j' ? 1 : -1)
    else if (event.repeat) return
    else if (key === '?') help.showModal()
    else if (document.dispatchEvent(new CustomEvent('tieoff:key', { detail: key, cancelable: true }))) {
      if (!stop || !(key === 'o' || (key === 'Enter' && target === stop))) return
      toggle(stop)
    }
    event.preventDefault()
  })
}
