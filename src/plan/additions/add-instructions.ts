import { isMap, isScalar, isSeq, parseDocument, Scalar } from 'yaml'
import { findFrontMatter } from '../markdown/front-matter.js'
import { parseBlocks } from '../markdown/outline.js'
import type { PlanTableEditor } from '../markdown/table-editor.js'
import { plainWordsOf } from '../steps/request-parts.js'
import { writeSettings } from '../write-plan.js'

/** The parts of a passage that `existing` lacks: of a list, only the new items. */
export function newPartOf(passage: string, existing: string): string {
  const wordsOf = (text: string) => ` ${plainWordsOf(text).join(' ')} `
  const had = wordsOf(existing)
  const blocks = parseBlocks(passage).children.map((block) => {
    const parts = block.type === 'list' ? block.children : [block]
    const texts = parts.map(({ position }) => passage.slice(position?.start.offset, position?.end.offset))
    return {
      isHeading: block.type === 'heading',
      text: texts.filter((text) => !had.includes(wordsOf(text))).join('\n'),
    }
  })
  const fresh = blocks.filter(({ text }) => text)
  return fresh.every(({ isHeading }) => isHeading) ? '' : fresh.map(({ text }) => text).join('\n\n')
}

export interface LineInsertion {
  after: number
  lines: string[]
}

/** The lines that add `text` to a plan's instructions. Undefined if they are written in a form that new lines cannot extend. */
export function extendInstructions(file: PlanTableEditor, text: string): LineInsertion | undefined {
  const frontMatter = findFrontMatter(file.text().split('\n'))
  const [key = '', ...block] = writeSettings({ instructions: text }).trimEnd().split('\n')
  if (!frontMatter) return { after: 0, lines: ['---', key, ...block, '---', ''] }
  const { yaml } = frontMatter
  const { contents } = parseDocument(yaml, { logLevel: 'silent' })
  if (contents && (!isMap(contents) || contents.flow)) return undefined
  const pair = contents?.items.find((item) => String(item.key).toLowerCase() === 'instructions')
  if (!pair) return { after: frontMatter.lastLine - 1, lines: [key, ...block] }

  const { value } = pair
  const [start = 0, end = 0] = value?.range ?? []
  const after = frontMatter.line + yaml.slice(0, end).trimEnd().split('\n').length
  const indented = (indent: string) => text.split('\n').map((line) => line && indent + line)
  if (isSeq(value) && !value.flow) {
    const indent = /[ ]*$/.exec(yaml.slice(0, start))?.[0] ?? ''
    return { after, lines: [`${indent}- |-`, ...indented(`${indent}  `)] }
  }
  const indent = /\n( +)\S/.exec(yaml.slice(start, end))?.[1]
  return isScalar(value) && value.type === Scalar.BLOCK_LITERAL && indent
    ? { after, lines: ['', ...indented(indent)] }
    : undefined
}
