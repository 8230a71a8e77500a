import { createHash } from 'node:crypto'
import type { ComparedFile } from '../../../run/index.js'
import { blobOf, modeOf } from '../../../store/index.js'
import { showControls } from '../show-controls.js'
import type { FileDiff } from './change.js'

const modeNames: Record<string, string> = {
  100644: 'a plain file',
  100755: 'an executable file',
  120000: 'a symbolic link',
  160000: 'a submodule',
}

const encodingNotes = {
  NUL: 'It holds NUL bytes, so git and other tools call it binary and hide its lines.',
  'UTF-16': 'It is in UTF-16.',
  'Latin-1': 'It is not in UTF-8, and is shown as Latin-1.',
}

export function describeFile(file: ComparedFile, kind: FileDiff['kind']): FileDiff {
  const { path, from, status, before, after, additions, deletions, lines = [] } = file
  const identity = JSON.stringify([path, from, before.entry, after.entry])
  return {
    id: createHash('sha256').update(identity).digest('hex').slice(0, 20),
    path: showControls(path),
    from: from && showControls(from),
    status,
    kind,
    additions,
    deletions,
    notes: [modeNote(file), ...contentNotes(file)].flatMap((note) => note || []),
    hunks: showLines(file, lines).join('\n'),
  }
}

/** A carriage return is spelled out unless every line of both versions ends with one. */
export function showLines(file: ComparedFile, lines: string[]): string[] {
  const isPlain = hasOnlyCrlf(file)
  return lines.map((line) => showControls(isPlain ? line.replace(/\r$/, '') : line))
}

function hasOnlyCrlf({ before, after }: ComparedFile): boolean {
  const texts = [before.text ?? '', after.text ?? '']
  return texts.some((text) => text.includes('\r\n')) && !texts.some((text) => /(?<!\r)\n/.test(text))
}

function modeNote({ before, after }: ComparedFile): string | false {
  const [was, is] = [before, after].map(({ entry }) => entry && modeNames[modeOf(entry)])
  if (was && is && was !== is) return `It was ${was}, and is now ${is}.`
  return (is ?? was) !== modeNames[100644] && `It ${is ? 'is' : 'was'} ${is ?? was}.`
}

function contentNotes(file: ComparedFile): (string | false | undefined)[] {
  const { status, before, after, lines } = file
  if (before.entry && after.entry && blobOf(before.entry) === blobOf(after.entry)) return ['Its content is unchanged.']
  if (!lines && (before.isTooLarge || after.isTooLarge)) return ['It is too large to compare, and is not shown.']
  if (!lines)
    return [before.text ? 'It was text and is now binary, so it is not shown.' : 'It is binary, and is not shown.']
  const isWhole = status === 'added' || status === 'deleted'
  const unseen = before.isMasked || after.isMasked ? 'Only masked secrets differ.' : 'Only its encoding differs.'
  return [
    before.text === undefined && 'Its earlier version cannot be shown as text, so all of it is shown as new.',
    after.encoding && encodingNotes[after.encoding],
    after.isMasked &&
      lines.some((line) => line.startsWith('+') && line.includes('[secret]')) &&
      'What looks like a secret in its new lines is shown as [secret].',
    hasOnlyCrlf(file) && isWhole && 'Its lines end in CRLF.',
    lines.length === 0 && (isWhole || before.text === undefined ? 'It is empty.' : unseen),
  ]
}
