const [second, minute, hour, day] = [1000, 60_000, 3_600_000, 86_400_000]
const months = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec']
const weekdays = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat']

const lead = '(?:try again|retry(?:ing)?|resets?|regain access|available again|wait)'
const amount = /(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)(?![a-z])/gi
const epoch = /(?:\||resets?[ _-]?at\W{1,4}|ratelimit[\w-]*reset\W{1,4})(\d{13}|\d{10})\b/i
const delay = new RegExp(
  String.raw`${lead}(?: in| after| for|_?delay)?[\s"':\\~]+(?:about )?((?:${amount.source}(?:,? and |,? )?)+)`,
  'i',
)
const bareSeconds = /(?:retry[-_ ]after|resets_in_seconds)\W{1,4}(\d+(?:\.\d+)?)/i
const stamp = new RegExp(
  String.raw`${lead}\D{1,12}(\d{4}-\d\d-\d\d)(?:T| at | )(\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d:?\d\d)?`,
  'i',
)
const clock = new RegExp(
  [
    `${lead} (?:at |on |after )?(?<tomorrow>tomorrow,? )?(?:(?<weekday>${weekdays.join('|')})[a-z]*,? )?`,
    String.raw`(?:(?<month>${months.join('|')})[a-z]*\.? (?<date>\d\d?)(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?)?`,
    String.raw`(?:at )?(?<hours>\d\d?)(?=:\d\d| ?[ap]m)(?::(?<minutes>\d\d))?(?::\d\d)? ?(?<half>[ap]m)?`,
    String.raw`(?: ?\(?(?<zone>[a-z]+/[\w/+-]+|UTC|GMT))?`,
  ].join(''),
  'i',
)

/** When a limit lifts, if the message says so and that is still to come. */
export function parseResetTime(message: string, now = Date.now()): Date | undefined {
  const text = message.replace(/\s+/g, ' ')
  const times = [fromEpoch(text), fromStamp(text), fromClock(text, now), fromDelay(text, now)]
  const time = times.find((candidate) => candidate !== undefined && candidate > now)
  return time === undefined ? undefined : new Date(time)
}

function fromEpoch(text: string): number | undefined {
  const digits = epoch.exec(text)?.[1]
  return digits ? Number(digits.padEnd(13, '0')) : undefined
}

function fromStamp(text: string): number | undefined {
  const [, date, time, zone = ''] = stamp.exec(text) ?? []
  return date ? Date.parse(`${date}T${time}${zone.replace(/utc/i, 'Z')}`) : undefined
}

function fromDelay(text: string, now: number): number | undefined {
  const parts = [...(delay.exec(text)?.[1] ?? '').matchAll(amount)]
  if (parts.length > 0) return parts.reduce((time, [, size, unit = '']) => time + Number(size) * lengthOf(unit), now)
  const seconds = bareSeconds.exec(text)?.[1]
  return seconds ? now + Number(seconds) * second : undefined
}

function lengthOf(unit: string): number {
  if (/^(ms|milli)/i.test(unit)) return 1
  return { s: second, m: minute, h: hour }[unit.charAt(0).toLowerCase()] ?? day
}

/** The next moment at which a wall clock shows what the message says. */
function fromClock(text: string, now: number): number | undefined {
  const said = clock.exec(text.toLowerCase())?.groups
  if (!said) return undefined
  const { tomorrow, weekday, month, date, year, half, zone, minutes = 0 } = said
  const hours = half ? (Number(said.hours) % 12) + (half === 'pm' ? 12 : 0) : Number(said.hours)
  const today = new Date(now + offsetOf(zone, now))
  const years = year ? [Number(year)] : [today.getUTCFullYear(), today.getUTCFullYear() + 1]
  const comingDays = [0, 1, 2, 3, 4, 5, 6, 7]
    .slice(tomorrow ? 1 : 0)
    .map((ahead) => (Math.floor(today.getTime() / day) + ahead) * day)
    .filter((midnight) => !weekday || weekdays[new Date(midnight).getUTCDay()] === weekday)
  const days = month ? years.map((each) => Date.UTC(each, months.indexOf(month), Number(date))) : comingDays
  const wallTimes = days.map((midnight) => midnight + hours * hour + Number(minutes) * minute)
  const times = wallTimes.map((wall) => wall - offsetOf(zone, wall - offsetOf(zone, wall)))
  // Times are rounded, so one that has only just gone by does not mean tomorrow.
  return times.find((time) => time > now - hour)
}

/** How far a zone's clocks are ahead of UTC at some time. An unknown zone is taken for the local one. */
function offsetOf(timeZone: string | undefined, time: number): number {
  try {
    const name = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).format(time)
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(name) ?? []
    return (sign === '-' ? -1 : 1) * (Number(hours) * hour + Number(minutes) * minute)
  } catch {
    return -new Date(time).getTimezoneOffset() * minute
  }
}
