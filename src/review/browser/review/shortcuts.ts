// The keys that decide. Each presses, or leads to, the button that has it as its `data-key`.

import { buttonsOf, cards, fieldsOf, focusScope, scopeOf, sendsText } from './forms.js'
import { showToast } from './status.js'

function unfoldAndFocus(element: HTMLElement): void {
  for (let fold = element.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null)
    fold.open = true
  element.focus()
}

/** Elsewhere `r` leads to a text box, so the words that may follow it here must press nothing. */
function awaitEnter(button: HTMLButtonElement, form: HTMLFormElement): void {
  unfoldAndFocus(button)
  if (document.activeElement !== button) return
  showToast(`Press Enter for “${button.textContent}”, or Esc to leave it.`, 'waiting')
  const left = new AbortController()
  const { signal } = left
  const onKey = (event: KeyboardEvent) => {
    if (document.activeElement !== button) return left.abort()
    if (event.key === 'Escape') focusScope(scopeOf(form))
    if (event.key.length > 1 || event.ctrlKey || event.metaKey) return
    event.preventDefault()
    event.stopPropagation()
  }
  addEventListener('keydown', onKey, { capture: true, signal })
  button.addEventListener('blur', () => left.abort(), { signal })
}

/** Whether the key meant something. */
function press(key: string): boolean {
  const withKey = (root: ParentNode | null | undefined) =>
    [...(root?.querySelectorAll<HTMLButtonElement>('form[data-action] button[data-key]') ?? [])].filter(
      (button) => button.dataset.key === key,
    )
  // These concern the whole run, so the key only leads to the button.
  if (key === 'R' || key === 'T') {
    const [button] = withKey(document)
    button?.focus()
    return button !== undefined
  }
  const card = document.activeElement?.closest(cards)
  const [button, another] = withKey(card)
  if (!card || !button?.form || card.matches('.job')) return false
  const box = sendsText(fieldsOf(button.form, button)) && button.form.querySelector('textarea')
  const { top, bottom } = card.getBoundingClientRect()
  if (box) unfoldAndFocus(box)
  else if (key === 'r') awaitEnter(button, button.form)
  // A card that is folded or out of sight is shown first. With two buttons for a key, the person must choose.
  else if (another || !button.checkVisibility()) unfoldAndFocus(button)
  else if (bottom < 0 || top > innerHeight) card.scrollIntoView()
  else button.click()
  return true
}

function onKeyInText(event: KeyboardEvent): void {
  const { key, target } = event
  const form = target instanceof HTMLTextAreaElement ? target.form : null
  if (!form?.matches('[data-action]') || event.isComposing) return
  if (key === 'Escape') focusScope(scopeOf(form))
  if (key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return
  event.preventDefault()
  const senders = buttonsOf(form).filter((button) => button.type === 'submit' && sendsText(fieldsOf(form, button)))
  const sender = senders.length === 1 ? senders[0] : senders.find((button) => button.dataset.key)
  if (!sender) senders[0]?.focus()
  else if (!event.repeat) form.requestSubmit(sender)
}

export function listenForShortcuts(): void {
  document.addEventListener('keydown', onKeyInText)
  document.addEventListener('tieoff:key', (event) => {
    if (event instanceof CustomEvent && press(event.detail)) event.preventDefault()
  })
}
