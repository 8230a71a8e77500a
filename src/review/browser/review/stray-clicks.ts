// A click or a key counts only if it can have been meant for the button that it reaches.

import { hasChanged } from './changed-work.js'
import { actionForms, buttonsOf, scopeOf } from './forms.js'
import { showToast } from './status.js'

/** Longer than a person takes to notice that the page has moved. */
const settleMs = 700

const places = new WeakMap<HTMLButtonElement, { place: string; seen?: string; appearedAt: number; movedAt: number }>()

function placeOf(button: HTMLButtonElement): string {
  if (button.closest('details:not([open])') || !button.checkVisibility()) return ''
  const { left, top } = button.getBoundingClientRect()
  // The bar stays put while the page scrolls.
  return `${Math.round(left)} ${Math.round(button.closest('.bar') ? top : top + scrollY)}`
}

function notePlaces(now: number): void {
  const buttons = actionForms().flatMap(buttonsOf)
  for (const [button, place] of buttons.map((each) => [each, placeOf(each)] as const)) {
    const seen = button.form?.querySelector<HTMLInputElement>('[name=seen]')?.value
    const known = places.get(button)
    // A button for other work is a new button.
    if (!known || known.seen !== seen) places.set(button, { place, seen, appearedAt: now, movedAt: now })
    else if (known.place !== place) places.set(button, { ...known, place, movedAt: now })
  }
  showHeld()
  setTimeout(showHeld, settleMs + 10)
}

const isRecent = (time = performance.now()) => performance.now() - time < settleMs

function showHeld(): void {
  for (const form of actionForms()) {
    const isChanged = hasChanged(scopeOf(form))
    for (const button of buttonsOf(form).filter(({ type }) => type === 'submit'))
      button.ariaDisabled = isChanged || isRecent(places.get(button)?.movedAt) ? 'true' : null
  }
}

export function guardClicks(): void {
  notePlaces(Number.NEGATIVE_INFINITY)
  const update = () => notePlaces(performance.now())
  document.addEventListener('tieoff:refreshed', update)
  document.addEventListener('tieoff:shown', update)
  new ResizeObserver(update).observe(document.body)

  const actionButton = ({ target }: Event) =>
    target instanceof Element ? target.closest<HTMLButtonElement>('form[data-action] button, .changed button') : null
  const onClick = (event: MouseEvent) => {
    const button = actionButton(event)
    if (!button) return
    // A key names its card, so it matters only that the card is not new. A click's `detail` counts the clicks in a row.
    const { movedAt, appearedAt } = places.get(button) ?? {}
    const isEarly = button.type === 'submit' && isRecent(event.detail > 0 ? movedAt : appearedAt)
    if (event.detail < 2 && !isEarly) return
    event.preventDefault()
    event.stopPropagation()
    if (event.detail < 2)
      showToast('The page had just moved, so nothing was sent. Look, and press it again.', 'waiting')
  }
  addEventListener('click', onClick, true)
  addEventListener(
    'keydown',
    (event) => event.repeat && event.key === 'Enter' && actionButton(event) && event.preventDefault(),
  )
}
