import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Store, stateFolder, tryGit } from '../../store/index.js'
import { CannotRunError, removePath } from '../../support/index.js'

/**
 * The lines of git's hunks for each pair of texts. Git sees the pairs under numbers, so no file's name can be misread.
 * They lie in the state folder for that moment, since they may be sealed.
 */
export async function compareTexts(store: Store, pairs: [before: string, after: string][]): Promise<string[][]> {
  const hunks = pairs.map(([before, after]) => (before ? (after ? [] : wholeText(before, '-')) : wholeText(after, '+')))
  const differing = [...pairs.entries()].filter(([, [before, after]]) => before && after && before !== after)
  if (differing.length === 0) return hunks
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 })
  const cwd = mkdtempSync(join(stateFolder(), 'diff-'))
  try {
    for (const [side, name] of ['a', 'b'].entries()) {
      mkdirSync(join(cwd, name))
      for (const [index, pair] of differing) writeFileSync(join(cwd, name, String(index)), pair[side] ?? '')
    }
    const flags = ['--no-index', '--text', '--no-ext-diff', '--no-textconv', '--no-renames', '--no-color', '-U3']
    const { code, stdout, stderr } = await tryGit(['diff', ...flags, 'a', 'b'], store.options({ cwd }))
    if (code !== 1 || stdout.length === 0) throw new CannotRunError(`git diff failed in ${cwd}: ${stderr.trim()}`)
    let lines: string[] | undefined
    for (const line of stdout.toString().split('\n').slice(0, -1)) {
      if (line.startsWith('diff --git ')) lines = hunks[Number(line.slice(line.lastIndexOf('/') + 1))]
      else if (lines?.length || line.startsWith('@@')) lines?.push(line)
    }
    return hunks
  } finally {
    removePath(cwd)
  }
}

/** A text that is all new, or all gone, needs no comparing. */
function wholeText(text: string, sign: '+' | '-'): string[] {
  if (text === '') return []
  const isEnded = text.endsWith('\n')
  const lines = (isEnded ? text.slice(0, -1) : text).split('\n').map((line) => sign + line)
  const range = lines.length === 1 ? '1' : `1,${lines.length}`
  const heading = sign === '+' ? `@@ -0,0 +${range} @@` : `@@ -${range} +0,0 @@`
  return [heading, ...lines, ...(isEnded ? [] : ['\\ No newline at end of file'])]
}
