import type { Replaces } from '../chain.js'
import { decodeLink, readLink } from '../checks/written-path.js'
import { type MaskedText, maskCode, splitAtCommas, splitItems } from '../markdown/code-spans.js'
import { bareWords, saysNone, withoutEmphasis, withoutInvisible } from '../markdown/typed-text.js'
import type { LineReporter } from '../problems.js'
import type { StepIds } from './ids.js'
import { readReferences } from './references.js'

const onlyNumbers = /^(?=.*\d)(?:steps?|and|to|through|[-\d#&+;.() ])+$/i

/** `earlier` holds the ids of the steps that run before step `own`. */
export function readReplaces(
  cell: string,
  own: string,
  earlier: string[],
  ids: StepIds,
  report: LineReporter,
): Replaces {
  const masked = maskCode(withoutInvisible(cell))
  const steps = new Set<string>()
  const patterns = new Set<string>()
  for (const item of splitItems(withoutEmphasis(masked.text)).flatMap(splitAtCommas)) {
    const source = masked.source(item)
    if (saysNone(source)) continue
    const references = readReferences(source, own, ids)
    const namesSteps = references.faults.length === 0 && !/\*|^\W*$/.test(withoutEmphasis(source))
    if (!namesSteps && !onlyNumbers.test(bareWords(source))) {
      patterns.add(patternOf(withoutEmphasis(item), masked))
      continue
    }
    for (const fault of references.faults) report.error(`In "Replaces", ${fault}`)
    for (const id of references.steps) {
      if (earlier.includes(id)) steps.add(id)
      else report.error(`Step ${own} cannot replace step ${id}, which does not run before it. Name an earlier step.`)
    }
  }
  return { steps: [...steps], patterns: [...patterns] }
}

function patternOf(item: string, masked: MaskedText): string {
  const link = readLink(item)
  const typed =
    masked.code(item) ?? (link ? decodeLink(link.target) : masked.source(item).replace(/\\([_*[\]])/g, '$1'))
  // Only a leading path is respelt: a test's title may hold any character.
  return typed.trim().replace(/^[^\s:]+/, (path) => path.replaceAll('\\', '/').replace(/^\.\//, ''))
}
