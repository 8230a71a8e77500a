import { type TrackerRecord, valuesOf } from './fields.js'

export const compareNaturally = new Intl.Collator('en', { numeric: true }).compare

const idOf = (record: TrackerRecord) => valuesOf(record, 'id')[0] ?? ''

/** By ordinals or numbers of that kind. Records that have none come last, in the order that they had. */
export function byPosition(records: TrackerRecord[]): TrackerRecord[] {
  return sortedBy(records, (record) => Number(valuesOf(record, 'position')[0]))
}

/**
 * By the time of creation. Keys that count up break ties, and stand in for dates that are missing or have two readings.
 * Undefined if neither tells.
 */
export function oldestFirst(records: TrackerRecord[]): TrackerRecord[] | undefined {
  const hasCountedKeys = records.every((record) => /^(.*[-_#])?\d+(\.\d+)*$/.test(idOf(record)))
  const byKey = hasCountedKeys ? records.toSorted((a, b) => compareNaturally(idOf(a), idOf(b))) : undefined
  const dated = records.filter((record) => valuesOf(record, 'created').length > 0)
  const [order, other = order] = [true, false].flatMap((isDayFirst) => {
    const timeOf = (record: TrackerRecord) => parseTime(valuesOf(record, 'created')[0] ?? '', isDayFirst)
    const fits = dated.length > 0 && dated.every((record) => !Number.isNaN(timeOf(record)))
    return fits ? [sortedBy(byKey ?? records, timeOf)] : []
  })
  return order?.every((record, at) => record === other?.[at]) ? order : byKey
}

function sortedBy(records: TrackerRecord[], rankOf: (record: TrackerRecord) => number): TrackerRecord[] {
  return records
    .map((record) => ({ record, rank: rankOf(record) }))
    .map(({ record, rank }) => ({ record, rank: Number.isNaN(rank) ? Number.MAX_VALUE : rank }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ record }) => record)
}

/** NaN for what is no time. A number, such as a spreadsheet's count of days, stands for itself. */
function parseTime(text: string, isDayFirst: boolean): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text)
  const [, first, second, year, time] = /^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b,?(.*)$/.exec(text) ?? []
  if (year) return Date.parse(`${isDayFirst ? `${second}/${first}` : `${first}/${second}`}/${year}${time}`)
  // Date.parse skips words that it does not know, such as a month in another language.
  const hasMonth = /^\d{4}[-/]\d|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/i.test(text)
  return hasMonth ? Date.parse(text) : Number.NaN
}
