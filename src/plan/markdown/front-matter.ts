import type { PlanProblems } from '../problems.js'
import { settingNames } from '../settings/schemas.js'
import type { MarkdownLine } from './outline.js'
import { isDelimiter } from './table.js'
import { normaliseTyped, withoutInvisible } from './typed-text.js'

export interface FrontMatter {
  /** The line of the opening `---`. */
  line: number
  lastLine: number
  yaml: string
  problem?: string
}

// Editors turn three hyphens into a long dash, or a dash and a hyphen.
const isRule = (text: string) => /^(-{3,}|-*[–—][-–—]*)$/.test(withoutInvisible(text).trimEnd())
const isSetting = (text: string) => settingNames.includes(/^([a-z-]+) ?[:=]/.exec(normaliseTyped(text))?.[1] ?? '')

/** An indented line, or a list's item that opens a block. Either may look like a table's delimiter row. */
const isYamlOnly = (text: string) => /^\s|^- +\|[-+]? *$/.test(text)

export function findFrontMatter(texts: string[]): FrontMatter | undefined {
  const open = texts.findIndex(normaliseTyped)
  if (!isRule(texts[open]?.trimStart() ?? '')) return undefined
  const rest = texts.slice(open + 1).map(withoutInvisible)
  const close = rest.findIndex((text) => isRule(text) || text.trimEnd() === '...')
  const table = rest.findIndex((text) => /^[|｜]/.test(text) || (!isYamlOnly(text) && isDelimiter(text)))
  if (close >= 0 && (table < 0 || close < table)) {
    return { line: open + 1, lastLine: open + close + 2, yaml: yamlOf(texts.slice(open + 1, open + 1 + close)) }
  }
  const end = rest.findIndex((text) => !/^([\w-]+:|\s+\S|- )/.test(text))
  const settings = rest.slice(0, end < 0 ? undefined : end)
  return {
    line: open + 1,
    lastLine: open + 1 + settings.length,
    yaml: settings.join('\n'),
    problem: 'The front matter is not closed. Put a line of --- after the last setting.',
  }
}

/** The indented text of `instructions` stays as typed, since emoji and some scripts are spelt with invisible joiners. */
function yamlOf(texts: string[]): string {
  let isInInstructions = false
  const lines = texts.map((text) => {
    if (/^\S/.test(text)) isInInstructions = /^instructions: *[|>]/i.test(text)
    return isInInstructions && text.startsWith('  ') ? text : withoutInvisible(text)
  })
  return lines.join('\n')
}

/** Settings anywhere but in the front matter would be read as prose. */
export function reportStraySettings(lines: MarkdownLine[], problems: PlanProblems): void {
  const filled = lines.filter((line) => line.within === 'text' && normaliseTyped(line.text))
  const isMark = (line: MarkdownLine | undefined) =>
    line !== undefined && (isRule(line.text) || normaliseTyped(line.text) === '+++')
  const stray = filled.find((line, index) => isSetting(line.text) && (index === 0 || isMark(filled[index - 1])))
  if (!stray) return
  const report = problems.at(stray.number)
  report.error(
    'This setting is outside the front matter. Put settings first in the file, as YAML between two lines of ---.',
  )
}
