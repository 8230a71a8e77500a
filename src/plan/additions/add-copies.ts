import { isMap, isSeq, parseDocument, stringify } from 'yaml'
import { findFrontMatter } from '../markdown/front-matter.js'
import { PlanTableEditor } from '../markdown/table-editor.js'

/** A plan's file with more paths in `copy`. Undefined if that is written in a form that new lines cannot extend. */
export function addCopies(bytes: Buffer, paths: string[]): Buffer | undefined {
  const file = new PlanTableEditor(bytes)
  const items = (indent: string) =>
    stringify(paths, { lineWidth: 0 })
      .trimEnd()
      .split('\n')
      .map((line) => indent + line)
  const insert = (after: number, lines: string[]) => {
    file.insertLines(after, lines)
    return file.bytes()
  }
  const frontMatter = findFrontMatter(file.text().split('\n'))
  if (!frontMatter) return insert(0, ['---', 'copy:', ...items('  '), '---', ''])
  const { yaml, line } = frontMatter
  const { contents } = parseDocument(yaml, { logLevel: 'silent' })
  if (contents && (!isMap(contents) || contents.flow)) return undefined
  const pair = contents?.items.find((item) => String(item.key).toLowerCase() === 'copy')
  if (!pair) return insert(frontMatter.lastLine - 1, ['copy:', ...items('  ')])
  if (!isSeq(pair.value) || pair.value.flow) return undefined
  const [start = 0, end = 0] = pair.value.range ?? []
  const indent = /[ ]*$/.exec(yaml.slice(0, start))?.[0] ?? ''
  return insert(line + yaml.slice(0, end).trimEnd().split('\n').length, items(indent))
}
