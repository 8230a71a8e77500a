import type { Replaces } from './chain.js'
import { type Masked, maskCode, splitAtCommas, splitItems } from './code-spans.js'
import type { StepIds } from './ids.js'
import type { Reporter } from './problems.js'
import { readReferences } from './references.js'
import { bareWords, saysNone, unwrap, visible } from './typed-text.js'
import { decodeLink, readLink } from './written-path.js'

const onlyNumbers = /^(?=.*\d)(?:steps?|and|to|through|[-\d#&+;.() ])+$/i

/** `earlier` holds the ids of the steps that run before step `own`. */
export function readReplaces(cell: string, own: string, earlier: string[], ids: StepIds, report: Reporter): Replaces {
  const masked = maskCode(visible(cell))
  const steps = new Set<string>()
  const patterns = new Set<string>()
  for (const item of splitItems(unwrap(masked.text)).flatMap(splitAtCommas)) {
    const source = masked.source(item)
    if (saysNone(source)) continue
    const references = readReferences(source, own, ids)
    const namesSteps = references.faults.length === 0 && !/\*|^\W*$/.test(unwrap(source))
    if (!namesSteps && !onlyNumbers.test(bareWords(source))) {
      patterns.add(patternOf(unwrap(item), masked))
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

function patternOf(item: string, masked: Masked): string {
  const link = readLink(item)
  const typed =
    masked.code(item) ?? (link ? decodeLink(link.target) : masked.source(item).replace(/\\([_*[\]])/g, '$1'))
  // Only a leading path is respelt: a test's title may hold any character.
  return typed.trim().replace(/^[^\s:]+/, (path) => path.replaceAll('\\', '/').replace(/^\.\//, ''))
}
