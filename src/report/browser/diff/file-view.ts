import type { FileDiff, FileLines } from '../../model/changes/change.js'
import { button, element } from './element.js'
import { languageOf } from './languages.js'
import { arrangeRows, type DiffLine, parseHunks, revealBefore } from './lines.js'
import { hasMark, isServed, setMark, splitMark } from './marks.js'
import { drawRows, plainRows, type RowOptions } from './rows.js'

export const narrowScreen = matchMedia('(max-width: 720px)')
export const isSideBySide = () => hasMark(splitMark) && !narrowScreen.matches

const rowsInChunk = 80
const rowHeight = 20
const statusWords = { added: 'new', changed: '', deleted: 'deleted', renamed: 'renamed' }

const undrawn = new WeakMap<Element, () => void>()
const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) drawChunk(target)
  },
  { rootMargin: '1200px 0px' },
)

/** Rows are drawn a chunk at a time, when they come near the screen or the keyboard reaches them. */
export function drawChunk(chunk: Element): void {
  nearScreen.unobserve(chunk)
  undrawn.get(chunk)?.()
  undrawn.delete(chunk)
}

export function sizeView({ additions, deletions }: Pick<FileDiff, 'additions' | 'deletions'>): HTMLElement {
  if (additions === null) return element('span', { class: 'change-size' }, 'not shown')
  const [plus, minus] = [additions, deletions ?? 0].map((amount) => amount.toLocaleString('en-US'))
  const parts = [
    element('span', { class: 'change-plus' }, `+${plus}`),
    ' ',
    element('span', { class: 'change-minus' }, `−${minus}`),
  ]
  return element('span', { class: 'change-size' }, ...parts)
}

export function nameView({ path, from, status, kind }: FileDiff, withKind = false): HTMLElement {
  const tags = [statusWords[status], withKind && kind !== 'source' && kind].flatMap((word) =>
    word ? [' ', element('span', { class: 'change-tag' }, word)] : [],
  )
  return element('span', { class: 'change-name' }, from ? `${from} → ${path}` : path, ...tags)
}

/** One file of a change, under a header that folds it. */
export class FileView {
  readonly element: HTMLElement
  readonly toggle = element('button', { type: 'button', class: 'change-toggle' })
  readonly #viewed = element('input', { type: 'checkbox' })
  readonly #body = element('div', { class: 'change-lines' })
  #lines?: DiffLine[]
  #drawnAsSplit?: boolean
  #wasViewed: boolean

  constructor(
    readonly file: FileDiff,
    private readonly change: HTMLElement,
    onViewed: () => void,
  ) {
    this.toggle.append(nameView(file, true))
    this.toggle.addEventListener('click', () => this.setOpen(Boolean(this.#body.hidden)))
    this.#viewed.setAttribute('aria-label', `Viewed ${file.path}`)
    this.#viewed.checked = hasMark(file.id)
    this.#viewed.addEventListener('change', () => {
      setMark(file.id, this.#viewed.checked)
      onViewed()
    })
    const header = element(
      'div',
      { class: 'change-header' },
      this.toggle,
      sizeView(file),
      element('label', {}, this.#viewed, 'Viewed'),
    )
    this.element = element('div', { class: 'change-file', 'data-path': file.path }, header, this.#body)
    this.#wasViewed = this.#viewed.checked
    this.setOpen(!this.#wasViewed && file.kind !== 'generated')
  }

  setOpen(isOpen: boolean): void {
    // Folding a file from its middle would otherwise leave the reader far below it.
    const isScrolledInto = !isOpen && this.element.isConnected && this.element.contains(document.activeElement)
    if (isScrolledInto && this.#body.contains(document.activeElement)) this.toggle.focus({ preventScroll: true })
    this.#body.hidden = !isOpen
    this.toggle.setAttribute('aria-expanded', String(isOpen))
    if (isScrolledInto && this.element.getBoundingClientRect().top < 0) this.element.scrollIntoView()
    if (isOpen && this.#drawnAsSplit !== this.#isSplit()) this.#draw()
  }

  /** Follows the viewed mark and the layout. */
  update(): void {
    const isViewed = hasMark(this.file.id)
    this.#viewed.checked = isViewed
    if (isViewed !== this.#wasViewed) this.setOpen(!isViewed)
    else if (!this.#body.hidden) this.setOpen(true)
    this.#wasViewed = isViewed
  }

  /** A new or deleted file has only one side. */
  #isSplit(): boolean {
    return isSideBySide() && this.file.status !== 'added' && this.file.status !== 'deleted'
  }

  #draw(): void {
    const { path, notes, restShownBy } = this.file
    const options: RowOptions = {
      language: languageOf(path),
      isSplit: this.#isSplit(),
      takesComments: isServed && this.change.dataset.tree !== undefined,
      reveal: isServed ? (hunk) => void this.#reveal(hunk) : undefined,
    }
    this.#lines ??= this.#parse()
    const rows = arrangeRows(this.#lines, options.isSplit)
    const note = (...text: (string | Node)[]) => element('p', { class: 'change-note' }, ...text)
    for (const old of this.#body.children) nearScreen.unobserve(old)
    this.#body.replaceChildren(...(notes.length > 0 ? [note(notes.join(' '))] : []))
    for (let at = 0; at < rows.length; at += rowsInChunk)
      this.#body.append(chunkOf(rows.slice(at, at + rowsInChunk), options))
    if (restShownBy)
      this.#body.append(note('This page has no room for the rest. See it with ', element('code', {}, restShownBy), '.'))
    this.#body.classList.toggle('line-split', options.isSplit)
    const last = this.#lines.findLast(({ kind }) => kind !== 'hunk')
    this.#body.style.setProperty('--digits', `${String(Math.max(last?.old ?? 0, last?.new ?? 0, 10)).length}`)
    this.#drawnAsSplit = options.isSplit
  }

  /** If the last hunk ends in full context, the file may go on. An empty heading then stands for the rest. */
  #parse(): DiffLine[] {
    const lines = parseHunks(this.file.hunks)
    const last = lines.at(-1)
    if (last && isServed && !this.file.restShownBy && lines.slice(-3).every(({ kind }) => kind === 'context')) {
      const hidden = 2 ** 30
      lines.push({ kind: 'hunk', text: '', old: last.old + 1 + hidden, new: last.new + 1 + hidden, hidden })
    }
    return lines
  }

  async #reveal(hunk: DiffLine): Promise<void> {
    const response = await fetch(`diffs/${this.change.dataset.change}-${this.file.id}`).catch(() => undefined)
    if (!response?.ok) {
      const again = button('The lines could not be loaded. Try again', () => void this.#reveal(hunk))
      return document.activeElement?.closest('.line-hunk button')?.replaceWith(again)
    }
    const { lines }: FileLines = await response.json()
    const top = scrollY
    this.#lines = revealBefore(this.#lines ?? [], hunk, lines)
    this.#draw()
    this.toggle.focus({ preventScroll: true })
    scrollTo(scrollX, top)
  }
}

/** Until it is drawn, a chunk holds its lines as plain text, which costs little and which the browser's search finds. */
function chunkOf(rows: DiffLine[][], options: RowOptions): HTMLElement {
  const style = `min-height:${rows.length * rowHeight}px`
  const chunk = element('div', { class: 'line-chunk line-plain', style }, plainRows(rows))
  undrawn.set(chunk, () => {
    chunk.classList.remove('line-plain')
    chunk.replaceChildren(...drawRows(rows, options))
    chunk.dispatchEvent(new Event('tieoff:lines-drawn', { bubbles: true }))
  })
  nearScreen.observe(chunk)
  return chunk
}
