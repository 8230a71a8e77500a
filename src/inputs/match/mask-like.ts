import { hasType, isNearNow, type MaskType, reachOf, tokensOf } from '../../masks/index.js'
import { isValueOf, looseTypes, maskPattern } from './template.js'

/** An outcome that someone wrote, with masks in place of the values that vary in `observed`, a masked outcome of `command`. */
export function maskLike(outcome: string, observed: string, command: string): string {
  const labels = labelsOfMasks(observed)
  if (labels.size === 0) return outcome
  let masked = ''
  let done = 0
  for (const { index } of outcome.matchAll(/(?<![\p{L}\p{N}])[\w/+=-]/gu)) {
    if (index < done) continue
    const types = labels.get(labelOf(masked + outcome.slice(done, index))) ?? []
    const valueAs = (type: MaskType) => outcome.slice(index, index + reachOf(type, outcome, index))
    const type = types.find((each) => isMadeUp(each, valueAs(each), outcome[index + valueAs(each).length], observed))
    if (!type || mayFollowFrom(command, type, valueAs(type))) continue
    masked += `${outcome.slice(done, index)}<${type}>`
    done = index + valueAs(type).length
  }
  masked += outcome.slice(done)
  // Otherwise a fixed value, given in place of a random one, would accept any value at all.
  const says = masked.replace(maskPattern, (_, type) => (looseTypes.includes(type) ? '' : type))
  return /[\p{L}\p{N}]/u.test(says) ? masked : outcome
}

/** The last word or mask on the line, such as a JSON key, which tells what the next value is. */
function labelOf(textBefore: string): string {
  const line = textBefore.slice(-200).split('\n').at(-1) ?? ''
  return line.match(/<[a-z ]+>|[\p{L}\p{N}_]+/gu)?.at(-1) ?? ''
}

function labelsOfMasks(observed: string): Map<string, MaskType[]> {
  const labels = new Map<string, MaskType[]>()
  for (const { index, 1: type } of observed.matchAll(maskPattern)) {
    const label = labelOf(observed.slice(0, index))
    labels.set(label, [...(labels.get(label) ?? []), type as MaskType])
  }
  return labels
}

/** Whether this is a whole value of the type, which today's outcome does not hold as a steady one. */
function isMadeUp(type: MaskType, value: string, next: string | undefined, observed: string): boolean {
  if (!isValueOf(type, value) || /[\p{L}\p{N}>]/u.test(next ?? '')) return false
  // A plain word where an id stood is what the writer means to see there.
  if (type !== 'number' && /^[A-Za-z][a-z_-]*$/.test(value)) return false
  return type === 'number' ? !observed.split(/[^\d.]+/).includes(value) : !observed.includes(value)
}

/** An input may give the id or the date that today's code makes up, or a date from which this one is worked out. */
function mayFollowFrom(command: string, type: MaskType, value: string): boolean {
  const given = tokensOf(command)
  if (type === 'number') return value.length > 1 && given.includes(value)
  if (command.includes(value)) return true
  if (type !== 'date' && type !== 'timestamp') return false
  const isSource = (token: string) =>
    hasType(token, type) || (hasType(token, 'date') ? value.includes(token) : type === 'date' && isDayAndTime(token))
  return !isNearNow(value) && given.some(isSource)
}

const isDayAndTime = (token: string) => hasType(token, 'timestamp') && reachOf('date', token, 0) > 0
