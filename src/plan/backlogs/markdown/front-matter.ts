import { isMap, isNode, parseDocument } from 'yaml'
import { type FrontMatter, findFrontMatter } from '../../markdown/front-matter.js'
import { passagesOfFields } from '../backlog.js'
import type { SortedText } from './context.js'
import { rulesName } from './names.js'

/** Rules above and below a plan's text make no front matter of it. */
export function findBacklogFrontMatter(lines: string[]): FrontMatter | undefined {
  const found = findFrontMatter(lines)
  if (!found || !/^#+ /m.test(found.yaml)) return found
  const { contents, errors } = parseDocument(found.yaml, { logLevel: 'silent' })
  return isMap(contents) && errors.length === 0 ? found : undefined
}

/** The fields that say how to work are context for every task. */
export function readFrontMatter(frontMatter: FrontMatter | undefined): SortedText {
  if (!frontMatter) return { passages: [], leftOut: [] }
  const { line, lastLine, yaml } = frontMatter
  const { contents } = parseDocument(yaml, { logLevel: 'silent' })
  const fields = (isMap(contents) ? contents.items : []).map(({ key, value }): [string, unknown] => [
    String(key),
    isNode(value) ? value.toJSON() : undefined,
  ])
  const passages = passagesOfFields(
    fields.filter(([name]) => /^(description|overview)$/.test(name) || rulesName.test(name)),
  )
  const isAllRead = passages.length > 0 && passages.length === fields.length
  return {
    passages: passages.map((passage) => ({ ...passage, line, lastLine })),
    leftOut: isAllRead ? [] : [{ lines: [line, lastLine], reason: 'fields of the front matter' }],
  }
}
