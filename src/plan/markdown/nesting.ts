import { inputLimits } from '../../support/index.js'

const containers = /^(?:[ \t>]|[-*+] |\d{1,9}[.)] )*/
const pairs = [
  ['[', ']'],
  ['{', '}'],
  ['<!--', '-->'],
] as const

export const nestingAdvice = `This is nested more than ${inputLimits.depth} deep, the most that tieoff reads. Flatten it.`

/** The first line of Markdown or YAML that is nested too deeply. Their parsers slow to a halt on such a one. */
export function tooDeepLine(text: string): number | undefined {
  const index = text.split('\n').findIndex((line) => line.length > inputLimits.depth && isTooDeep(line))
  return index === -1 ? undefined : index + 1
}

function isTooDeep(line: string): boolean {
  const [prefix = ''] = containers.exec(line.slice(0, 10 * inputLimits.depth)) ?? []
  const marks = prefix.match(/>|\S /g)?.length ?? 0
  // A level of a list is indented by up to four spaces.
  if (marks > inputLimits.depth || (marks > 0 && prefix.length > 4 * inputLimits.depth)) return true
  return pairs.some(([opener, closer]) => depthOf(line, opener, closer) > inputLimits.depth)
}

function depthOf(line: string, opener: string, closer: string): number {
  let [depth, deepest] = [0, 0]
  for (const part of line.split(opener).slice(1)) {
    deepest = Math.max(deepest, ++depth)
    depth = Math.max(0, depth - part.split(closer).length + 1)
  }
  return deepest
}
