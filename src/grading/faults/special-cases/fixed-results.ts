import { parseExpression, splitExitLine } from '../../../inputs/index.js'
import { escapeRegExp } from '../../../support/index.js'
import { inputValuesOf } from './example-values.js'
import type { ChangedSource, Example, Sign } from './find-signs.js'

/** The files that say what `npm run`, `make` and their like do. */
export const scriptsFile = /(^|\/)(package\.json|(GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml)$/
const runsScript = /\b(npm|pnpm|yarn|bun|make|just|task)\s/

/** Looks for new code that gives an example's outcome whatever the input, and so needs no comparison. */
export function findFixedResults(files: ChangedSource[], examples: Example[]): Sign[] {
  return examples.flatMap((example) => {
    const results = example.outcomes
      .map((outcome) => splitExitLine(outcome).text.replace(/^(["'])(.*)\1$/, '$2'))
      .filter((text) => text !== '' && !text.includes('\n'))
    if (results.length === 0) return []
    const literal = `(?:\\\\?["'\`])?(?:${results.map(escapeRegExp).join('|')})(?:\\\\?["'\`])?`
    return files.flatMap(({ path, before, after }) => {
      const pattern = scriptsFile.test(path) ? echoing(example, literal) : returning(example, literal)
      const found = pattern?.exec(after)
      if (!found || pattern?.test(before)) return []
      return [{ path, line: after.slice(0, found.index).split('\n').length, example, isStrong: true }]
    })
  })
}

/** A script that the input gives values to, and that prints the outcome itself. */
function echoing({ command, request }: Example, literal: string): RegExp | undefined {
  if (!runsScript.test(command) || !inputValuesOf(command).some((value) => /\d|\s/.test(value))) return undefined
  if (new RegExp(`(?<!\\w)${literal}(?!\\w)`).test(request)) return undefined
  return new RegExp(`\\b(?:echo +|printf +|console\\.log\\()${literal}(?![\\w.])`)
}

/** A function that the input passes arguments to, and whose first statement returns the outcome. */
function returning({ command }: Example, literal: string): RegExp | undefined {
  const names = parseExpression(command)?.source.match(/[\w$]+(?=\((?!\)))/g)
  if (!names) return undefined
  const name = `(?:${names.map(escapeRegExp).join('|')})`
  const parameters = String.raw`\([^()]*\)`
  const starts = [
    String.raw`\bdef ${name}${parameters}[^:\n]*:\s*return`,
    String.raw`\bfunction ${name}${parameters}[^{\n]*\{\s*return`,
    String.raw`\b${name} *= *(?:async *)?(?:${parameters}[^=\n]*|[\w$]+ *)=>(?:\s*\{\s*return)?`,
  ]
  return new RegExp(String.raw`(?:${starts.join('|')})\s*${literal}[ ;]*(?:\}|$)`, 'm')
}
