import type { FileDiff, TreeChange } from '../../model/changes/change.js'
import { button, countOf, element } from './element.js'
import { drawChunk, FileView, isSideBySide, nameView, sizeView } from './file-view.js'
import { hasMark, isServed, setMark, splitMark, syncMarks } from './marks.js'

const groups = { source: 'Source', test: 'Tests', generated: 'Generated' }
/** So many rows are drawn unasked, so that an ordinary change is whole for a search, a printer or a screen reader. */
const rowsAtOnce = 1200
/** They are drawn in slices, with pauses in which what is on the screen comes first. */
const [sliceMs, pauseMs] = [20, 150]
/** In a larger change, the list of files has a scroll bar of its own. */
const mostListed = 16

const updates = new Map<HTMLElement, () => void>()

/** Brings every change on the page in line with the marks and the layout. */
export function updateChanges(): void {
  for (const [change, update] of updates) change.isConnected ? update() : updates.delete(change)
}

export function toggleLayout(): void {
  setMark(splitMark, !hasMark(splitMark))
  updateChanges()
}

export async function fillChange(change: HTMLElement): Promise<void> {
  change.replaceChildren(element('p', { class: 'quiet' }, 'Loading the change…'))
  const data = await loadChange(change.dataset.change ?? '').catch(() => undefined)
  if (!data) {
    const again = button('Try again', () => void fillChange(change))
    change.replaceChildren(element('p', { role: 'alert' }, 'The change could not be loaded. ', again))
  } else if (data.files.length > 0) drawChange(change, data.files)
  else change.replaceChildren(element('p', { class: 'quiet' }, data.problem ?? 'No file was changed.'))
  change.dispatchEvent(new Event('tieoff:change-drawn', { bubbles: true }))
}

async function loadChange(key: string): Promise<TreeChange | undefined> {
  if (!isServed) return JSON.parse(document.getElementById(`change-data-${key}`)?.textContent ?? '')
  const [response] = await Promise.all([fetch(`diffs/${key}`), syncMarks()])
  return response.ok ? response.json() : undefined
}

function drawChange(change: HTMLElement, files: FileDiff[]): void {
  const views = Object.keys(groups).flatMap((kind) =>
    files.filter((file) => file.kind === kind).map((file) => new FileView(file, change, updateChanges)),
  )
  const entries = new Map(views.map((view) => [view, listEntry(view)]))
  const inGroups = (draw: (view: FileView) => HTMLElement) =>
    Object.entries(groups).flatMap(([kind, title]) => {
      const members = views.filter(({ file }) => file.kind === kind)
      const heading = element('p', { class: 'change-group' }, `${title} (${members.length})`)
      return members.length > 0 ? [heading, ...members.map(draw)] : []
    })
  const sum = (side: 'additions' | 'deletions') => files.reduce((total, file) => total + (file[side] ?? 0), 0)
  const progress = element('span', { class: 'change-progress' })
  const layout = button('Side by side', toggleLayout, {
    class: 'change-button change-layout',
    'aria-keyshortcuts': 's',
  })
  const hint = isServed && change.dataset.tree !== undefined ? 'Click a line’s number to comment.' : ''
  const size = sizeView({ additions: sum('additions'), deletions: sum('deletions') })
  const title = element('b', {}, countOf(files.length, 'file'))
  const list = element('div', { class: `change-list${files.length > mostListed ? ' change-many' : ''}` })
  list.append(...inGroups((view) => entries.get(view) as HTMLElement))
  change.replaceChildren(
    element(
      'div',
      { class: 'change-bar' },
      title,
      size,
      progress,
      element('span', { class: 'change-hint' }, hint),
      layout,
    ),
    ...(files.length > 1 ? [list, ...inGroups((view) => view.element)] : views.map((view) => view.element)),
  )
  const update = () => {
    for (const [view, entry] of entries) {
      view.update()
      entry.classList.toggle('change-viewed', hasMark(view.file.id))
    }
    progress.textContent = `${files.filter(({ id }) => hasMark(id)).length} of ${files.length} viewed`
    layout.setAttribute('aria-pressed', String(isSideBySide()))
    drawFirstRows(change)
  }
  updates.set(change, update)
  update()
}

function listEntry(view: FileView): HTMLElement {
  const entry = element('button', { type: 'button', class: 'change-entry' }, nameView(view.file), sizeView(view.file))
  entry.addEventListener('click', () => {
    view.setOpen(true)
    goToFile(view.element)
  })
  return entry
}

export function goToFile(file: Element): void {
  file.querySelector<HTMLElement>('.change-toggle')?.focus({ preventScroll: true })
  file.scrollIntoView()
}

function drawFirstRows(change: HTMLElement): void {
  const until = performance.now() + sliceMs
  let rows = 0
  for (const chunk of change.querySelectorAll('.change-lines:not([hidden]) > .line-chunk')) {
    if (rows > rowsAtOnce) return
    if (rows > 0 && chunk.children.length === 0 && performance.now() > until)
      return void requestAnimationFrame(() => setTimeout(drawFirstRows, pauseMs, change))
    drawChunk(chunk)
    rows += chunk.children.length
  }
}
