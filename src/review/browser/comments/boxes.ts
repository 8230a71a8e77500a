// Draws the comments: under their lines, in a list above each step's change, and as a count by its Reject button.

import { button, countOf, element } from '../../../report/browser/diff/element.js'
import type { LineComment } from '../../notes/schema.js'
import { comments, editing, isStranded, setText } from './store.js'

type Entry = [id: string, comment: LineComment]

const written = () => [...comments].filter(([, { text }]) => text.trim() !== '').sort(([a], [b]) => a.localeCompare(b))
const all = (selector: string, within: ParentNode = document) => [...within.querySelectorAll<HTMLElement>(selector)]
const placeOf = ({ path, side, line }: LineComment) => `${path}:${line}${side === 'old' ? ' (removed)' : ''}`

/** The text of the line that a number stands beside. */
export function quoteOf(number: Element): string {
  const code = number.nextElementSibling?.matches('.line-code')
    ? number.nextElementSibling
    : number.parentElement?.lastElementChild
  return (code?.textContent ?? '').slice(0, 400)
}

export function drawComments(): void {
  for (const box of all('.line-comment')) if (!isShown(box.dataset.id ?? '')) box.remove()
  for (const change of all('.change[data-tree]')) drawInline(change, change)
  for (const change of all('.change[data-whole]')) drawList(change)
  for (const count of all('.comment-count')) {
    const { step, tree } = count.dataset
    const { length } = written().filter(([, each]) => each.step === step && each.tree === tree && !each.isSent)
    count.textContent = length > 0 ? `${countOf(length, 'comment')} will go with a rejection` : ''
  }
}

const isShown = (id: string) => editing.has(id) || Boolean(comments.get(id)?.text.trim())

export function drawInline(change: HTMLElement, within: Element): void {
  for (const [id, comment] of comments) {
    if (comment.step !== change.dataset.step || comment.tree !== change.dataset.tree || !isShown(id)) continue
    const number = all(`[data-side="${comment.side}"][data-line="${comment.line}"]`, within).find(
      (each) =>
        each.closest<HTMLElement>('.change-file')?.dataset.path === comment.path && quoteOf(each) === comment.quote,
    )
    let last = number?.parentElement
    if (!last) continue
    while (last.dataset.id !== id && last.nextElementSibling?.matches('.line-comment'))
      last = last.nextElementSibling as HTMLElement
    const box =
      last.dataset.id === id ? last : element('div', { class: 'line-comment', 'data-id': id, 'data-on': comment.side })
    if (box !== last) last.after(box)
    fillBox(box, [id, comment])
  }
}

function stateOf([id, comment]: Entry, tree = comment.tree): string {
  if (isStranded(id)) return 'Not saved, since the server is away. Keep this tab open.'
  if (comment.tree !== tree)
    return comment.isSent ? 'Outdated. It was sent to the agent.' : 'Outdated. It was never sent.'
  return comment.isSent ? 'Sent to the agent.' : 'Goes to the agent if you reject the step.'
}

/** A box is only drawn anew when what it shows has changed, so that typing and the focus are left alone. */
function fillBox(box: HTMLElement, [id, comment]: Entry): void {
  const isEditing = editing.has(id) && !comment.isSent
  const shown = JSON.stringify(isEditing || [comment.text, comment.isSent])
  if (box.dataset.shown !== shown) {
    box.dataset.shown = shown
    const remove = button('Delete', () => {
      setText(id, '')
      finishEditing(box)
    })
    const edit = isEditing ? button('Done', () => finishEditing(box)) : button('Edit', () => startEditing(box))
    const text = isEditing ? editorOf(box, comment) : element('p', { class: 'comment-text' }, comment.text)
    const state = element('span', { class: 'comment-state' })
    box.replaceChildren(
      text,
      element('div', { class: 'comment-foot' }, state, ...(comment.isSent ? [] : [remove, edit])),
    )
  }
  const editor = box.querySelector('textarea')
  if (editor && editor.value !== comment.text) editor.value = comment.text
  for (const state of all('.comment-state', box)) state.textContent = stateOf([id, comment])
}

function editorOf(box: HTMLElement, comment: LineComment): HTMLElement {
  const editor = element('textarea', {
    rows: 3,
    maxlength: 20_000,
    'aria-label': `Your comment on ${placeOf(comment)}`,
  })
  editor.addEventListener('input', () => setText(box.dataset.id ?? '', editor.value))
  editor.addEventListener('keydown', (event) => {
    if (event.key !== 'Escape' && !(event.key === 'Enter' && (event.ctrlKey || event.metaKey))) return
    event.preventDefault()
    event.stopPropagation()
    finishEditing(box)
  })
  return editor
}

function startEditing(box: HTMLElement): void {
  editing.add(box.dataset.id ?? '')
  drawComments()
  box.querySelector('textarea')?.focus()
}

function finishEditing(box: HTMLElement): void {
  let row = box.previousElementSibling
  while (row?.matches('.line-comment')) row = row.previousElementSibling
  row?.querySelector<HTMLElement>(`[data-side="${box.dataset.on}"]`)?.focus()
  editing.delete(box.dataset.id ?? '')
  drawComments()
}

/** Every comment of the step, so that none is out of sight in a folded file or on work that was replaced. */
function drawList(change: HTMLElement): void {
  const { step, tree } = change.dataset
  const entries = written().filter(([, comment]) => comment.step === step)
  const old = change.querySelector<HTMLDetailsElement>('.comment-list')
  const shown = JSON.stringify(entries.map((entry) => [entry, stateOf(entry, tree)]))
  if (entries.length === 0) old?.remove()
  if (entries.length === 0 || old?.dataset.shown === shown || !change.querySelector(':scope > :is(.change-bar, p)'))
    return
  const outdated = entries.filter(([, comment]) => comment.tree !== tree).length
  const items = entries.map(([id, comment]) =>
    element(
      'li',
      {},
      element('b', {}, placeOf(comment)),
      element('pre', {}, comment.quote),
      element('p', { class: 'comment-text' }, comment.text),
      element(
        'div',
        { class: 'comment-foot' },
        element('span', { class: 'comment-state' }, stateOf([id, comment], tree)),
        !comment.isSent && button('Delete', () => setText(id, '')),
      ),
    ),
  )
  const title = `${countOf(entries.length, 'comment')}${outdated > 0 ? `, ${outdated} outdated` : ''}`
  const list = element(
    'details',
    { class: 'comment-list', 'data-shown': shown },
    element('summary', {}, title),
    element('ul', {}, ...items),
  )
  list.open = old?.open ?? outdated > 0
  if (old) old.replaceWith(list)
  else change.firstElementChild?.after(list)
}
