import { durationPattern, numberPattern } from './durations.js'
import { datePattern, timestampPattern } from './timestamps.js'

/** What a mask of each type stands for. A value has the first type that fits it in every recording. */
const patterns = {
  timestamp: timestampPattern,
  date: datePattern,
  uuid: '[\\da-fA-F]{8}(?:-[\\da-fA-F]{4}){3}-[\\da-fA-F]{12}',
  'temporary path': '/tmp/[\\w.-]+',
  duration: durationPattern,
  number: numberPattern,
  hex: '[\\da-fA-F]+',
  id: '\\w+',
  token: '[\\w+/=%-]+',
  spaces: ' +',
}
export type MaskType = keyof typeof patterns
export const maskTypes = Object.keys(patterns) as [MaskType, ...MaskType[]]

const compile = (wrap: (pattern: string) => string, flags: string) =>
  new Map(maskTypes.map((type) => [type, new RegExp(wrap(`(?:${patterns[type]})`), flags)]))
const whole = compile((pattern) => `^${pattern}$`, '')
const sticky = compile((pattern) => pattern, 'y')

export function hasType(value: string, type: MaskType): boolean {
  return whole.get(type)?.test(value) ?? false
}

/** How many characters from `start` a value of this type could take up. */
export function reachOf(type: MaskType, text: string, start: number): number {
  const pattern = sticky.get(type) as RegExp
  pattern.lastIndex = start
  return pattern.exec(text)?.[0].length ?? 0
}

const values = (['uuid', 'timestamp', 'date', 'temporary path', 'duration', 'number'] as const).map((t) => patterns[t])
const token = new RegExp(`(?:${values.join('|')})(?![\\p{L}\\p{N}])|\\\\[nrt]|[\\p{L}\\p{N}]+| +|.`, 'gsu')

/** Cuts a line into values, words, runs of spaces and single marks. */
export function tokensOf(line: string): string[] {
  return line.match(token) ?? []
}

export function isWord(token: string): boolean {
  return /^(?!\\).*[\p{L}\p{N}]/u.test(token)
}
