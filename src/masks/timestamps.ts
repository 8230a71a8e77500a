const months = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec']
const month =
  '(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember|t)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)'
const weekday = '(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?'
const zone = '(?:Z| ?(?:UTC|GMT)(?:[+-]\\d{4})?| ?[+-]\\d\\d:?\\d\\d)'
// What follows a comma is a value of its own, since it may be the next cell of a row.
const time = `\\d\\d?:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?(?:[ \\u202f]?[AaPp][Mm])?${zone}?`
const fileTime = '\\d\\d[-._]\\d\\d[-._]\\d\\d(?:[-.]\\d{3}Z|Z)?'
const yearFirst = '\\d{4}[-/._]\\d\\d[-/._]\\d\\d'
const yearLast = '\\d\\d?[/.-]\\d\\d?[/.-]\\d{4}'
const compactDay = '20\\d\\d[01]\\d[0-3]\\d'
const dayOfMonth = '\\d\\d?(?:st|nd|rd|th)?'
const day = `(?:${weekday},? )?(?:${yearFirst}|${yearLast}|${month} ${dayOfMonth},? \\d{4}|${dayOfMonth}[ /-]${month}[ /-]\\d{4})`
const epoch = '[12]\\d{9}(?:\\d{3}){0,3}(?:\\.\\d+)?'

export const datePattern = `${day}|${compactDay}`
export const timestampPattern = [
  `${day}(?:[T:_ ]|, | at )${time}`,
  `(?:${yearFirst}|${yearLast})[T_ -]${fileTime}`,
  `\\d\\d?[/.]\\d\\d?[/.]\\d\\d,? ${time}`,
  `(?:${weekday} )?${month} +\\d\\d? ${time}(?: \\d{4})?`,
  `${compactDay}[T_-]?\\d{6}Z?`,
  time,
  epoch,
].join('|')

/** After this long, a clock that counts in seconds has moved. */
export const overASecondMs = 1100
export const dayMs = 86_400_000
const isWhole = (pattern: string) => {
  const whole = new RegExp(`^(?:${pattern})$`)
  return (text: string) => whole.test(text)
}
export const isEpoch = isWhole(epoch)
export const isTimeOfDay = isWhole(time)

const names = new RegExp(`${month}|${weekday}|[AaPp][Mm]|(?<=\\d)(?:st|nd|rd|th)`, 'g')

/** What stays the same when a date or a time is written in the same way at another moment. */
export function formatOf(text: string): string {
  if (isEpoch(text)) return String(text.split('.')[0]?.length)
  // Some languages leave out a fraction of zero.
  return text
    .replace(/(?<=:\d\d)\.\d+/, '')
    .replace(names, 'A')
    .replace(/\d+/g, '0')
    .replace(/\s+/g, ' ')
}

/** How much later than it says a time may have been read. */
export function resolutionOf(text: string): number {
  return /\d:\d\d/.test(text) && !/\d:\d\d:\d\d/.test(text) ? 60_000 : 1000
}

const timeParts = /(?<!\d)(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s?([ap]m)?\s?(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d))?/i

/** The moment that a date or timestamp names. What it leaves open is taken to be as close to `near` as can be. */
export function instantOf(text: string, near: number): number {
  if (isEpoch(text)) return Number(text) * 10 ** (13 - (text.split('.')[0]?.length ?? 0))
  const plain = text
    .replace(/^(\d{4})(\d\d)(\d\d)(?:[T_-]?(\d\d)(\d\d)(\d\d))?/, (_, y, m, d, h = 0, min = '00', s = '00') => {
      return `${y}-${m}-${d} ${h}:${min}:${s}`
    })
    .replace(/(?<=^\d+\D\d+\D\d+)\D(\d\d)[-._](\d\d)[-._](\d\d).*/, ' $1:$2:$3')
  const [found = '', hour = 0, minute = 0, second = 0, half, sign = '+', zoneHour = 0, zoneMinute = 0] =
    timeParts.exec(plain) ?? []
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour)
  const ahead = Number(`${sign}1`) * (Number(zoneHour) * 60 + Number(zoneMinute))
  const sinceMidnight = ((hours * 60 + Number(minute) - ahead) * 60 + Number(second)) * 1000
  const moments = daysOf(plain.replace(found, ' '), near).map((midnight) => midnight + sinceMidnight)
  return moments.sort((a, b) => Math.abs(a - near) - Math.abs(b - near))[0] ?? Number.NaN
}

function daysOf(text: string, near: number): number[] {
  const [first, second = 1, third = new Date(near).getUTCFullYear()] = (text.match(/\d+/g) ?? []).map(Number)
  if (first === undefined) return [-1, 0, 1].map((days) => (Math.floor(near / dayMs) + days) * dayMs)
  const named = months.findIndex((name) => text.includes(name))
  if (named !== -1) return [Date.UTC(second > 999 ? second : third, named, first)]
  if (first > 999) return [Date.UTC(first, second - 1, third)]
  const year = third < 100 ? 2000 + third : third
  return [Date.UTC(year, first - 1, second), Date.UTC(year, second - 1, first)]
}

/** Whether a date is that of a moment, in UTC or here. */
export function isDateOf(text: string, moment: number): boolean {
  const local = moment - new Date(moment).getTimezoneOffset() * 60_000
  return [moment, local].some((each) => instantOf(text, each) === Math.floor(each / dayMs) * dayMs)
}

/** Whether a date or a timestamp could have been read from the clock just now, in any time zone. */
export function isNearNow(text: string): boolean {
  return Math.abs(instantOf(text, Date.now()) - Date.now()) < 2 * dayMs
}
