export const numberPattern = '\\d+(?:\\.\\d+)?(?:e[+-]\\d+)?'
// The longest unit comes first, since the first that fits is taken.
const unit = '(?:(?:milli|micro|nano)?seconds?|m?secs?|[nuµμm]?s)'

export const durationPattern = `(?:0:\\d\\d|00:00):\\d\\d(?:\\.\\d+)?|(?:\\d+[hm])*${numberPattern} ?${unit}`

const timed = /(took|elapsed|duration|latency|time|(done|finished|completed|ran) in)[_ -]?(ms|millis)?\W{1,4}$/i
const measure = new RegExp(`^(${numberPattern}) ?(m(?:illi)?s(?:ec(?:ond)?s?)?|s(?:ec(?:ond)?s?)?)?$`)

/** A duration in milliseconds, as which a bare number counts. */
export function millisecondsOf(text: string): number {
  const [, amount, unit = ''] = measure.exec(text) ?? []
  return Number(amount) * (unit.startsWith('s') ? 1000 : 1)
}

/** Whether this reads as a timing too short for its clock, such as `took 0ms`, which is `1ms` on a busy machine. */
export function isBriefTiming(textBefore: string, value: string): boolean {
  const [label, , , labelUnit] = timed.exec(textBefore.slice(-40)) ?? []
  return label !== undefined && (labelUnit !== undefined || /s$|sec/.test(value)) && millisecondsOf(value) <= 2
}
