// Fills each `.change` of a page when it is first shown.

import { fillChange, updateChanges } from './diff/change-view.js'
import { narrowScreen } from './diff/file-view.js'
import { handleKey } from './diff/keys.js'
import { syncMarks } from './diff/marks.js'

const filled = new WeakSet<Element>()

function fill(change: Element): void {
  if (filled.has(change) || !(change instanceof HTMLElement) || change.closest('details:not([open])')) return
  filled.add(change)
  nearScreen.unobserve(change)
  void fillChange(change)
}

const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) fill(target)
  },
  { rootMargin: '1200px 0px' },
)

function watchChanges(): void {
  nearScreen.disconnect()
  for (const change of document.querySelectorAll('.change:not(details:not([open]) *)'))
    if (!filled.has(change)) nearScreen.observe(change)
}

/** What a person unfolds is filled wherever it lies. A group of steps may hold hundreds, so the rest wait their turn. */
function fillUnfolded({ target }: Event): void {
  if (!(target instanceof HTMLDetailsElement) || !target.open) return
  const shown = [...target.querySelectorAll('.change')].find((change) => !change.closest('details:not([open])'))
  if (shown) fill(shown)
  watchChanges()
}

watchChanges()
document.addEventListener('tieoff:refreshed', watchChanges)
document.addEventListener('toggle', fillUnfolded, true)
document.addEventListener('keydown', handleKey, true)
narrowScreen.addEventListener('change', updateChanges)
addEventListener('focus', () => void syncMarks().then(updateChanges))
