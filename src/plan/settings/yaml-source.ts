import { isMap, isNode, isScalar, LineCounter, type Node, parseDocument, visit } from 'yaml'
import type { z } from 'zod'
import { messageOf } from '../../support/index.js'
import type { FrontMatter } from '../markdown/front-matter.js'
import { didYouMean, nearestName } from '../nearest.js'
import type { LineReporter, PlanProblems } from '../problems.js'
import { type SettingName, settingNames, settingSchemas } from './schemas.js'

type Path = PropertyKey[]

/** The front matter's values, each with its line. */
export interface SettingSource {
  /** Undefined when the setting is absent, or is wrong and has been reported. */
  read<Name extends SettingName>(name: Name): z.output<(typeof settingSchemas)[Name]> | undefined
  /** Reports on the line of a setting, or of a part of it. */
  at(name: SettingName, ...path: Path): LineReporter
}

/** An empty limit must not be read as no limit. */
const limits = ['repairs', 'timeout', 'budget', 'check-timeout', 'silence', 'max-wait']
/** YAML would make 1.10 into 1.1, and 007 into 7. */
const asTyped = [...limits, 'audit', 'env', 'instructions', 'keep-going', 'model', 'network', 'prices']
const otherWords: Record<string, SettingName> = {
  install: 'setup',
  test: 'suite',
  tests: 'suite',
  lint: 'always',
  retries: 'repairs',
  environment: 'env',
  context: 'instructions',
  rules: 'instructions',
  prompt: 'instructions',
}

export function readSettingSource(frontMatter: FrontMatter | undefined, problems: PlanProblems): SettingSource {
  const lineCounter = new LineCounter()
  const document = parseDocument(frontMatter?.yaml ?? '', { lineCounter, prettyErrors: false, logLevel: 'error' })
  const last = Math.max((frontMatter?.lastLine ?? 1) - 1, 1)
  const lineAt = (offset = 0) => Math.min((frontMatter?.line ?? 0) + lineCounter.linePos(offset).line, last + 1)
  const lineOf = (node: unknown) => lineAt(isNode(node) ? node.range?.[0] : 0)
  const broken = [...document.errors, ...document.warnings].map(({ pos, message }) => ({ offset: pos[0], message }))
  // One mistake causes several errors, so only the first of each line is shown.
  for (const [line, message] of new Map(broken.toReversed().map(({ offset, message }) => [lineAt(offset), message]))) {
    problems.at(line).error(`The front matter is not valid YAML: ${message}. ${yamlAdvice}`)
  }
  const { contents } = document
  if (contents && !isMap(contents) && broken.length === 0) {
    problems.at(lineOf(contents)).error('The front matter must be lines of "key: value", with a space after the colon.')
  }

  const found = new Map<string, { key: unknown; node: unknown; value: unknown }>()
  for (const { key, value: node } of isMap(contents) ? contents.items : []) {
    const typed = String(key)
    const name = typed
      .toLowerCase()
      .replace(/^check[_ ]?timeout$/, 'check-timeout')
      .replace(/^keep[_ ]?going$/, 'keep-going')
    const report = problems.at(lineOf(key))
    const end = isNode(node) ? node.range[1] : 0
    if (broken.some(({ offset }) => lineOf(key) <= lineAt(offset) && offset <= end)) continue
    if (!settingNames.includes(name)) report.error(explainUnknown(typed))
    else if (found.has(name)) report.error(`"${name}" is set twice. Keep one.`)
    else {
      if (isNode(node) && asTyped.includes(name)) keepAsTyped(node)
      try {
        found.set(name, { key, node, value: isNode(node) ? node.toJS(document) : null })
      } catch (error) {
        report.error(`The front matter is not valid YAML: ${messageOf(error)}. ${yamlAdvice}`)
      }
    }
  }

  const at = (name: string, ...path: Path) => {
    const { key, node } = found.get(name) ?? {}
    return problems.at(key ? lineOf(partOf(node, path) ?? key) : 1)
  }
  return { at, read: (name) => readValue(name, found.get(name)?.value, at) }
}

const yamlAdvice = 'Indent with spaces, set each key once, and quote a value that holds ": " or starts with a symbol.'

function readValue<Name extends SettingName>(name: Name, value: unknown, at: SettingSource['at']) {
  if (value === undefined || (value === null && !limits.includes(name))) return undefined
  const result = settingSchemas[name].safeParse(value, { error: () => 'has the wrong type.' })
  for (const issue of result.error?.issues ?? []) {
    const label = [name, ...issue.path.filter((part) => typeof part === 'string')].join('.')
    const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path
    at(name, ...path).error(`"${label}" ${issue.message}`)
  }
  return result.data as z.output<(typeof settingSchemas)[Name]> | undefined
}

/** The deepest node that the path reaches. A single value stands for a list of one. */
function partOf(node: unknown, [first, ...rest]: Path): unknown {
  if (first === undefined || !isNode(node) || !('items' in node)) return undefined
  if (!isMap(node)) return partOf(node.items[Number(first)], rest) ?? node.items[Number(first)]
  if (typeof first === 'number') return partOf(node, rest)
  const pair = node.items.find(({ key }) => String(key) === first)
  return partOf(pair?.value, rest) ?? pair?.key
}

function keepAsTyped(node: Node): void {
  visit(node, (_, part) => {
    if (isScalar(part) && typeof part.value !== 'string' && part.source) part.value = part.source
  })
}

function explainUnknown(key: string): string {
  const meant = nearestName(key, settingNames, 2) ?? new Map(Object.entries(otherWords)).get(key.toLowerCase())
  return `"${key}" is not a setting.${didYouMean(meant) || ` Remove it, or use one of: ${settingNames.join(', ')}.`}`
}
