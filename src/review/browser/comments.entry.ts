// Comments on the lines of a change, which go to the agent with a rejection.

import { drawComments, drawInline, quoteOf } from './comments/boxes.js'
import { addComment, comments, editing, hasUnsaved, openComments, syncComments } from './comments/store.js'

function commentOn(number: HTMLElement): void {
  const change = number.closest<HTMLElement>('.change')
  const { step = '', tree = '' } = change?.dataset ?? {}
  const path = number.closest<HTMLElement>('.change-file')?.dataset.path ?? ''
  const side = number.dataset.side === 'old' ? 'old' : 'new'
  const place = { step, tree, path, side, line: Number(number.dataset.line), quote: quoteOf(number) } as const
  // A second click goes back to the box that is open.
  const open = [...editing].find((id) =>
    Object.entries({ ...place, isSent: undefined }).every(([name, value]) => Object(comments.get(id))[name] === value),
  )
  const id = open ?? addComment(place)
  editing.add(id)
  drawComments()
  change?.querySelector<HTMLElement>(`[data-id="${id}"] textarea`)?.focus()
}

document.addEventListener('click', ({ target }) => {
  if (target instanceof HTMLElement && target.matches('button.line-number')) commentOn(target)
})
document.addEventListener('tieoff:lines-drawn', ({ target }) => {
  const change = target instanceof Element && target.closest<HTMLElement>('.change')
  if (change) drawInline(change, target)
})
document.addEventListener('tieoff:change-drawn', drawComments)
document.addEventListener('tieoff:refreshed', () => {
  drawComments()
  void syncComments()
})
document.addEventListener('tieoff:acted', () => void syncComments())
// A decision waits for the comments, so that the last words typed go with it.
document.addEventListener('tieoff:acting', (event) => {
  const saved = async () => {
    if (hasUnsaved() && !(await syncComments()))
      throw new Error('Your comments could not be saved, so nothing was sent.')
  }
  ;(event as CustomEvent).detail.waitFor(saved())
})
addEventListener('focus', () => void syncComments())
addEventListener('beforeunload', (event) => {
  if (hasUnsaved()) event.preventDefault()
})

openComments((moved) => {
  if (moved)
    for (const box of document.querySelectorAll<HTMLElement>(`.line-comment[data-id="${moved.from}"]`))
      box.dataset.id = moved.to
  else drawComments()
})
