import { clip } from '../support/index.js'
import { type AlignedValues, align, columnsOf, varies } from './align.js'
import type { Expectation, ExpectedLine, Slot } from './expectation.js'
import type { Observation, OutputPart } from './output.js'
import { type RecordingTimes, slotFor } from './slots.js'

/** The recordings differ in a way that no mask could describe without hiding real changes too. */
export class UnsteadyOutput extends Error {}

interface MaskedValue {
  slot: Slot
  column: AlignedValues
  textBefore: string
}

/** What recordings of the same cases have in common. `since` is when the work on them began. */
export function learnExpectations(recordings: Observation[][], since: number): Expectation[] {
  const masked: MaskedValue[] = []
  const cases = (columnsOf(recordings) ?? []).map((runs) => {
    const name = runs[0]?.name ?? ''
    const parts = [...new Set(runs.flatMap((run) => Object.keys(run.parts)))].map((part) => {
      try {
        const outputs = runs.map((run) => run.parts[part])
        return [part, learnPart(outputs, { spans: runs, since }, masked)] as const
      } catch (error) {
        if (error instanceof UnsteadyOutput) error.message = `${name && `${name}: `}${part} ${error.message}`
        throw error
      }
    })
    return { name, parts: Object.fromEntries(parts) }
  })
  numberIds(masked)
  return cases
}

function learnPart(outputs: (OutputPart | undefined)[], times: RecordingTimes, all: MaskedValue[]): ExpectedLine[] {
  if (!outputs.every((output) => output !== undefined)) throw new UnsteadyOutput('is there in some recordings only')
  const versions = outputs.map(({ lines }) => lines)
  if (outputs.some(({ isExact }) => isExact)) {
    const column = versions.map(([line = '']) => line)
    if (varies(column)) throw unsteady('changes from run to run', column)
    return column.slice(0, 1)
  }
  const rows = columnsOf(versions)
  if (!rows) throw new UnsteadyOutput(`has ${[...new Set(versions.map(({ length }) => length))].join(' or ')} lines`)
  const masked: MaskedValue[] = []
  const lines = rows.map((row) => learnLine(row, times, masked))
  refuseShuffles(masked)
  for (const each of masked) all.push(each)
  return lines
}

function learnLine(row: string[], times: RecordingTimes, masked: MaskedValue[]): ExpectedLine {
  const [first = ''] = row
  if (!varies(row) && !/\d{4}|\d:\d|\d ?m?s|\d milli|(ms|millis)\W+\d/i.test(first)) return first
  const columns = align(row)
  if (!columns) throw unsteady('changes its form from run to run', row)
  const pieces: (string | Slot)[] = []
  let textBefore = ''
  for (const column of columns) {
    const slot = slotFor(column, textBefore, times)
    if (!slot && varies(column)) throw unsteady('changes its form from run to run', row)
    if (slot) {
      masked.push({ slot, column, textBefore })
      pieces.push(textBefore, slot)
    }
    textBefore = slot ? '' : textBefore + column[0]
  }
  return pieces.length === 0 ? first : [...pieces, textBefore].filter((piece) => piece !== '')
}

/** Noise is new in each run. A value that comes back is a real one whose order or outcome is random, and must not be masked. */
function refuseShuffles(masked: MaskedValue[]): void {
  const recordingOf = new Map<string, number>()
  for (const { slot, column } of masked) {
    if (!['id', 'token', 'hex', 'uuid'].includes(slot.mask)) continue
    for (const [recording, value] of column.entries()) {
      // What is made from the time in seconds, as a signed token is, can come twice in a row.
      if (recording > 0 && value === column[recording - 1] && /^(?=.*\d).{8}/.test(value)) continue
      if ((recordingOf.get(value) ?? recording) !== recording)
        throw unsteady('has values that take turns or change places', column)
      recordingOf.set(value, recording)
    }
  }
  const moving = masked.filter(({ column }) => varies(column)).map(({ column }) => column)
  const numbers = masked.filter(({ slot }) => slot.mask === 'number' && !slot.isBrief).map(({ column }) => column)
  for (const columns of [moving, numbers]) {
    const sets = (columnsOf(columns) ?? []).map((values) => values.toSorted().join())
    if (columns[0] && !varies(sets)) throw unsteady('has values that change places', columns[0])
  }
}

/** Values that were equal in every recording get the same number. Times and small counts can be equal by chance. */
function numberIds(masked: MaskedValue[]): void {
  const isId = ({ slot: { mask }, column, textBefore }: MaskedValue) =>
    mask === 'number'
      ? column.every((value) => /^\d{4,}$/.test(value)) || /((\b|_)p?id|Id|ID)\W{1,4}$/.test(textBefore)
      : ['uuid', 'hex', 'id', 'token', 'temporary path'].includes(mask)
  const columns = new Map(masked.filter(isId).map(({ column }) => [column.join('\n'), column]))
  const uses = new Map<string, number>()
  for (const value of [...columns.values()].flat()) uses.set(value, (uses.get(value) ?? 0) + 1)
  // Long values that were equal in only some recordings come from the clock, so they get no number.
  const steady = [...columns].filter(([, column]) => column.every((value) => value.length < 8 || uses.get(value) === 1))
  const ids = new Map(steady.map(([key], index) => [key, index + 1]))
  for (const { slot, column } of masked) slot.id = ids.get(column.join('\n'))
}

function unsteady(what: string, column: AlignedValues): UnsteadyOutput {
  const examples = [...new Set(column)].slice(0, 2).map((value) => `\n    ${clip(value, 200)}`)
  return new UnsteadyOutput(`${what}:${examples.join('')}`)
}
