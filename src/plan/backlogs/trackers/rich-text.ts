import { isObject } from './parse-json.js'

/** The text of a document in Atlassian's format, as Jira Cloud gives a description. */
export function richText(node: unknown): string {
  if (!isObject(node)) return ''
  const parts = Array.isArray(node.content) ? node.content.map(richText) : []
  const attributes = isObject(node.attrs) ? node.attrs : {}
  const items = (markOf: (index: number) => string) =>
    parts.map((part, index) => `${markOf(index)} ${part.replaceAll('\n', '\n  ')}`).join('\n')
  switch (node.type) {
    case 'text':
      return `${stringOf(node.text)}${linkOf(node.marks, node.text)}`
    case 'hardBreak':
      return '\n'
    case 'paragraph':
    case 'heading':
    case 'taskItem':
      return parts.join('')
    case 'codeBlock':
      return `\`\`\`\n${parts.join('')}\n\`\`\``
    case 'bulletList':
    case 'taskList':
      return items(() => '-')
    case 'orderedList':
      return items((index) => `${index + 1}.`)
    case 'tableRow':
      return parts.join(' | ')
    case 'table':
    case 'listItem':
      return parts.join('\n')
    default:
      return parts.filter(Boolean).join('\n\n') || stringOf(attributes.text ?? attributes.url)
  }
}

const stringOf = (value: unknown) => (typeof value === 'string' ? value : '')

function linkOf(marks: unknown, text: unknown): string {
  const targets = (Array.isArray(marks) ? marks : []).map((mark) => isObject(mark?.attrs) && stringOf(mark.attrs.href))
  const target = targets.find(Boolean)
  return target && target !== text ? ` (${target})` : ''
}
