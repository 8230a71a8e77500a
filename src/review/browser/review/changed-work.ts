// A refresh gives a form the hash of the newest work, which the server would accept. So the page itself must remember
// what the person was shown, and hold a card's buttons until they have asked to see what has taken its place.

import { actionForms, create, createButton, fieldsOf, focusScope, idOf, onEachRefresh, scopeOf } from './forms.js'

/** The hash that was shown, by the id of a card, a row or a form. */
const shown = new Map<string, string>()

function hashesIn(scope: HTMLElement): [string, string][] {
  // Take concerns only accepted work, and its button says how much.
  if (scope.matches('.job')) return []
  const ofForms = formsIn(scope).flatMap((form): [string, string][] => {
    const { seen } = fieldsOf(form)
    return seen ? [[idOf(form), seen]] : []
  })
  const { seen } = scope.dataset
  return seen && ofForms.length > 0 ? [[idOf(scope), seen], ...ofForms] : ofForms
}

const formsIn = (scope: HTMLElement) => (scope instanceof HTMLFormElement ? [scope] : actionForms(scope))

export function hasChanged(scope: HTMLElement): boolean {
  return hashesIn(scope).some(([id, seen]) => (shown.get(id) ?? seen) !== seen)
}

function noteShown(scope: HTMLElement): void {
  for (const [id, seen] of hashesIn(scope)) shown.set(id, seen)
}

function mark(scope: HTMLElement): void {
  const isChanged = hasChanged(scope)
  // A row that was never unfolded has shown nothing that could be mistaken for the new work.
  if (!isChanged && !scope.matches('details:not([open])')) noteShown(scope)
  if (!isChanged && !scope.querySelector('.changed')) return
  scope.toggleAttribute('data-changed', isChanged)
  const notice = scope.querySelector('.changed') ?? createNotice(scope)
  const heading = scope.querySelector(':scope > :is(header, summary)')
  const focused = notice.querySelector<HTMLElement>(':focus')
  if (!isChanged) notice.remove()
  else if (!heading) scope.prepend(notice)
  else if (heading.nextElementSibling !== notice) heading.after(notice)
  focused?.focus({ preventScroll: true })
}

function createNotice(scope: HTMLElement): HTMLElement {
  const show = createButton('Show the new work', () => {
    noteShown(scope)
    mark(scope)
    scope.dispatchEvent(new Event('tieoff:shown', { bubbles: true }))
    focusScope(scope)
  })
  const notice = create('div', 'changed notice waiting', 'This has changed since the page first showed it.', show)
  notice.id = `changed-${idOf(scope)}`
  notice.role = 'status'
  notice.toggleAttribute('data-added', true)
  return notice
}

export function watchForChangedWork(): void {
  onEachRefresh(() => {
    const noticed = [...document.querySelectorAll('.changed[data-added]')].flatMap((each) => each.parentElement ?? [])
    for (const scope of new Set([...actionForms().map(scopeOf), ...noticed])) mark(scope)
  })
  const onToggle = ({ target }: Event) => target instanceof HTMLElement && target.matches('.step') && mark(target)
  document.addEventListener('toggle', onToggle, true)
}
