import { homedir } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import ignore from 'ignore'
import { decodeText, memoize, parentsOf, readOrEmpty } from '../../support/index.js'
import type { Files } from '../git/files.js'
import { askGit, git } from '../git/git.js'
import type { Store, TreeId } from '../git/store.js'

/** Ignore rules, by the folder that they apply to. */
export type Ignores = Record<string, string>

/** The user's rules, and then the repository's. */
export async function readOuterIgnores(root: string): Promise<string> {
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore')
  const outer = await Promise.all([
    askGit(['config', '--path', 'core.excludesFile'], { cwd: root }).then((path) => path ?? usual),
    git(['rev-parse', '--git-path', 'info/exclude'], { cwd: root }),
  ])
  return outer.map((path) => decodeText(readOrEmpty(resolve(root, path)))).join('\n')
}

/** A tree's own rules, after those that come from outside it. */
export async function readTreeIgnores(store: Store, files: Files, outer = ''): Promise<Ignores> {
  const ignores: Ignores = { '': outer }
  for (const [path, entry] of files) {
    if (basename(path) !== '.gitignore') continue
    const folder = path === '.gitignore' ? '' : dirname(path)
    ignores[folder] = `${folder ? '' : ignores['']}\n${decodeText(await store.read(entry))}`
  }
  return ignores
}

/** The rules from outside a tree, out of all that were in force for it. */
export async function extractOuterIgnores(store: Store, ignores: Ignores, tree: TreeId | undefined): Promise<string> {
  const entry = tree && (await store.files(tree)).get('.gitignore')
  const [all = '', own] = [ignores[''], entry ? decodeText(await store.read(entry)) : '']
  return all.endsWith(own) ? all.slice(0, all.length - own.length) : all
}

/** A rule that matches one path and nothing else. */
export function literalRule(path: string): string {
  return `/${path.replace(/[\\*?[\] ]/g, '\\$&').replaceAll('\n', '?')}`
}

/** Tells whether git would ignore a path. A folder's path ends in `/`. */
export function createIgnoreTest(ignores: Ignores): (path: string) => boolean {
  const ruleFor = createRuleFinder((folder) => (Object.hasOwn(ignores, folder) && ignores[folder]) || '', '')
  return (path) => ruleFor(path) !== undefined
}

/** Says by which rule git would ignore a path, if it would. */
export type RuleFinder = (path: string) => string | undefined

/** `textIn` gives a folder's `.gitignore`, and `outer` holds the rules from outside the tree. */
export function createRuleFinder(textIn: (folder: string) => string, outer: string): RuleFinder {
  const compile = (text: string) => ignore({ ignorecase: false }).add(text)
  const fileIn = memoize((folder) => {
    const text = textIn(folder)
    const hasRules = Boolean(folder ? text : outer + text)
    return { lines: text.split(/\r?\n/), rules: hasRules ? compile(folder ? text : `${outer}\n${text}`) : undefined }
  })
  const ruleForFolder = memoize((folder): string | undefined => ruleFor(`${folder}/`))

  const ruleFor = (path: string): string | undefined => {
    const parents = parentsOf(path.replace(/\/$/, ''))
    const parent = parents.at(-1)
    const inherited = parent && ruleForFolder(parent)
    if (inherited) return inherited
    for (const folder of [...parents.toReversed(), '']) {
      const { lines, rules } = fileIn(folder)
      const inner = folder ? path.slice(folder.length + 1) : path
      if (!rules || !ignore.isPathValid(inner)) continue
      // A deeper .gitignore has included the parent again, so this file's rule about the parent no longer counts.
      const isOverruled = parent && parent !== folder && rules.ignores(`${dirname(inner)}/`)
      const takenBack = () => parentsOf(inner.replace(/\/$/, '')).map((above) => `!${literalRule(above)}/`)
      const { ignored, unignored, rule } = (isOverruled ? compile('').add(rules).add(takenBack()) : rules).test(inner)
      if (unignored) return undefined
      if (!ignored) continue
      const file = lines.includes(rule?.pattern ?? '') ? join(folder, '.gitignore') : "git's exclude files"
      return `is ignored by the rule \`${rule?.pattern}\` in ${file}`
    }
    return undefined
  }
  return ruleFor
}
