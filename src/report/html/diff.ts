import { nameOfEditKind } from '../../store/index.js'
import { clip, count, someOf } from '../../support/index.js'
import { groupAdjacent } from '../model/group-adjacent.js'
import type { EditsSummary } from '../model/step-summary.js'
import { type Html, html } from './markup.js'

interface FileDiff {
  name: string
  lines: string[]
}

const kinds: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' }

/** A git diff in about `room` characters. Small files are served first, so a lock file cannot crowd the work out. */
export function diffView(diff: string, room: number): { size: Html; body: Html } {
  const files = diff.split(/^(?=diff --git )/m).map(parseFileDiff)
  const sizeOf = ({ lines }: FileDiff) => lines.reduce((sum, line) => sum + line.length + 1, 0)
  const shown = new Map<FileDiff, string[]>()
  let left = room
  for (const [served, file] of files.toSorted((a, b) => sizeOf(a) - sizeOf(b)).entries()) {
    const lines = linesThatFit(file.lines, left / (files.length - served))
    left -= sizeOf({ ...file, lines })
    shown.set(file, lines)
  }
  const mostFiles = Math.max(Math.floor(room / 400), 20)
  const body = files.slice(0, mostFiles).map((file) => fileView(file, shown.get(file) ?? []))
  const total = (sign: string) => files.flatMap(({ lines }) => lines).filter((line) => line.startsWith(sign)).length
  return {
    size: html`${count(files.length, 'file')}, <span class="plus">+${total('+')}</span> <span class="minus">−${total('-')}</span>`,
    body: html`${body}${files.length > mostFiles && html`<p class="quiet">and ${count(files.length - mostFiles, 'more file')}</p>`}`,
  }
}

/** Some lines of a diff, under a heading. */
export function changedLinesView(name: string, lines: string[], most: number): Html {
  const shown = lines.slice(0, most).map((line) => clip(line, 2000))
  return fileView({ name, lines }, shown)
}

function parseFileDiff(text: string): FileDiff {
  const [first = '', ...rest] = text.replace(/\n$/, '').split('\n')
  const start = rest.findIndex((line) => line.startsWith('@@'))
  const header = start === -1 ? rest : rest.slice(0, start)
  const [, from = first, to = from] = /^diff --git "?a\/(.*?)"? "?b\/(.*?)"?$/.exec(first) ?? []
  const note = header.map((line) => /^(new file|deleted file|new mode \d+|Binary)/.exec(line)?.[0].toLowerCase())
  const notes = note.filter(Boolean).join(', ')
  return {
    name: `${from === to ? to : `${from} → ${to}`}${notes && ` (${notes})`}`,
    lines: start === -1 ? [] : rest.slice(start),
  }
}

function linesThatFit(lines: string[], room: number): string[] {
  let used = 0
  const end = lines.findIndex((line) => {
    used += line.length + 1
    return used > room
  })
  return end === -1 ? lines : lines.slice(0, end)
}

function fileView({ name, lines }: FileDiff, shown: string[]): Html {
  const runs = groupAdjacent(shown, (line) => line[0])
  const spans = runs.map((run) => html`<span class="${kinds[run[0]?.[0] ?? '']}">${run.join('\n')}</span>`)
  const more =
    lines.length > shown.length &&
    html`<span class="hunk">and ${count(lines.length - shown.length, 'more line')}</span>`
  return html`<div class="diff"><p>${name}</p>${lines.length > 0 && html`<pre>${spans}${more}</pre>`}</div>`
}

/** The edits that wait for approval. They are in the page itself, so they show at once and without a script. */
export function editsView({ changes, diff }: EditsSummary, mostLines = 400): Html {
  if (changes.length === 0) return changedLinesView('Edits', diff.trimEnd().split('\n'), mostLines)
  return html`${changes.map(({ kind, path, tests, diff: hunks }) => {
    const name = [nameOfEditKind(kind), path, someOf(tests, 20)].filter(Boolean).join(': ')
    return changedLinesView(name, hunks === '' ? [] : hunks.trimEnd().split('\n'), mostLines)
  })}`
}
