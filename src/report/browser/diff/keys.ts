// The keys that work while the focus is in a change.

import { goToFile, toggleLayout } from './change-view.js'
import { drawChunk } from './file-view.js'

const lineButton = 'button.line-number'

/** Gives whether the key was used. */
type KeyHandler = (focused: HTMLElement, change: Element) => boolean

const handlers: Record<string, KeyHandler> = {
  n: (focused, change) => moveToFile(focused, change, 1),
  p: (focused, change) => moveToFile(focused, change, -1),
  v: (focused) => press(focused.closest('.change-file')?.querySelector('.change-header input')),
  c: (focused) => press(focused.matches(lineButton) ? focused : firstChangedLine(focused)),
  s: (focused) => {
    const file = focused.closest('.change-file')
    toggleLayout()
    if (file) goToFile(file)
    return true
  },
  ArrowDown: (focused) => focus(focused.matches('.change-toggle') ? firstChangedLine(focused) : nextLine(focused, 1)),
  ArrowUp: (focused) => focus(nextLine(focused, -1)),
  ArrowLeft: (focused) => focus(focused.closest('.line-row')?.querySelector(lineButton)),
  ArrowRight: (focused) => focus([...(focused.closest('.line-row')?.querySelectorAll(lineButton) ?? [])].at(-1)),
}

export function handleKey(event: KeyboardEvent): void {
  const { target, key } = event
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return
  if (target.matches('textarea, select, input:not([type=checkbox])') || !Object.hasOwn(handlers, key)) return
  const change = target.closest('.change') ?? (key === 'n' ? changeNear(target) : undefined)
  if (change && handlers[key]?.(target, change)) event.preventDefault()
}

/** From a card or a step, `n` goes into its change, and unfolds what hides it. */
function changeNear(focused: HTMLElement): Element | undefined {
  const change = focused.closest('.need, .step')?.querySelector('.change') ?? undefined
  for (let fold = change?.closest('details'); fold; fold = fold.parentElement?.closest('details')) fold.open = true
  if (change && !change.querySelector('.change-file')) {
    change.addEventListener('tieoff:change-drawn', () => moveToFile(focused, change, 1), { once: true })
    change.scrollIntoView({ block: 'nearest' })
  }
  return change
}

function moveToFile(focused: HTMLElement, change: Element, direction: 1 | -1): true {
  const files = [...change.querySelectorAll('.change-file')]
  const file = files[files.findIndex((each) => each.contains(focused)) + direction]
  if (file) goToFile(file)
  return true
}

function firstChangedLine(focused: HTMLElement): Element | undefined {
  for (const chunk of focused.closest('.change-file')?.querySelectorAll(':not([hidden]) > .line-chunk') ?? []) {
    if (!chunk.closest('[data-tree]')) return undefined
    drawChunk(chunk)
    const line = chunk.querySelector(`${lineButton}:not(.line-context)`)
    if (line) return line
  }
  return undefined
}

/** Keeps to the same side where the next row has a line there. */
function nextLine(focused: HTMLElement, direction: 1 | -1): Element | undefined {
  const chunk = focused.matches(lineButton) && focused.closest('.line-chunk')
  if (!chunk) return undefined
  const near = [chunk.previousElementSibling, chunk, chunk.nextElementSibling].flatMap((each) => each ?? [])
  for (const each of near) drawChunk(each)
  const rows = near.flatMap((each) => [...each.querySelectorAll('.line-row')])
  const row = rows[rows.findIndex((each) => each.contains(focused)) + direction]
  const same = row?.children[[...(focused.parentElement?.children ?? [])].indexOf(focused)]
  return same?.matches(lineButton) ? same : (row?.querySelector(lineButton) ?? undefined)
}

function focus(line: Element | null | undefined): boolean {
  if (!(line instanceof HTMLElement)) return false
  line.focus({ preventScroll: true })
  line.scrollIntoView({ block: 'nearest' })
  return true
}

/** The key counts as used even where it has nothing to press, so that it can't reach a button of the card. */
function press(control: Element | null | undefined): true {
  if (control instanceof HTMLElement) control.click()
  return true
}
