import { type MaskedText, maskCode, splitItems } from '../markdown/code-spans.js'
import { normaliseTyped, saysNone, withoutEmphasis, withoutInvisible } from '../markdown/typed-text.js'
import type { LineReporter } from '../problems.js'
import { checkKindsByName, type WrittenCheck } from './check-kinds.js'
import { adviseOnProse } from './kinds/person.js'
import { isSelfVerification } from './self-verification.js'

const kinds = [...checkKindsByName.values()]
const labels = ['keeps?', 'drafted', ...kinds.flatMap(({ label }) => label ?? [])].join('|')
const labelledItem = new RegExp(String.raw`^[*_]*(${labels})[*_]* ?[:：](?!:)(?:[*_]+(?=\s|\ufdd0|$))?\s*(.*)$`, 'is')

export function readCheckCell(cell: string, report: LineReporter): WrittenCheck[] {
  const masked = maskCode(cell)
  const items = splitItems(withoutEmphasis(withoutInvisible(masked.text).trim()))
  return items.flatMap((item) => readItem(withoutEmphasis(item.replace(/^\d+[.)] /, '')), masked, report))
}

function readItem(item: string, masked: MaskedText, report: LineReporter): WrittenCheck[] {
  const source = masked.source(item)
  if (!normaliseTyped(source) || saysNone(source)) return []
  const [, typedLabel = '', rest = item] = labelledItem.exec(item) ?? []
  const label = typedLabel.toLowerCase()
  const text = withoutEmphasis(rest.replace(/&nbsp;/g, ' ').trim())
  if (label && !text) {
    report.error(`"${source}" is not a whole check. Say what it is after the colon.`)
    return []
  }
  const bareText = withoutEmphasis(text.replace(/(?<![./])[.,;]$/, ''))
  const labelledKind = kinds.find((kind) => kind.label === label)
  for (const kind of labelledKind ? [labelledKind] : kinds.filter((each) => !each.label)) {
    const found = kind.read?.({ text, bareText, masked, keeps: label.startsWith('keep'), report })
    if (found) return label === 'drafted' ? found.map((check) => ({ ...check, drafted: true })) : found
  }
  if (isSelfVerification(source)) {
    report.error(
      `"${source}" leaves the check to the agent, and the agent's own tests or word cannot show that its work is right. Name a test file or a command that you wrote, or say what a person should try.`,
    )
    return []
  }
  const advice = labelledKind?.advice ?? adviseOnProse(text, label !== '')
  if (advice) report.warn(`"${source}" is not run: the step will wait for a person. ${advice}`)
  return [{ kind: 'person', task: source }]
}
