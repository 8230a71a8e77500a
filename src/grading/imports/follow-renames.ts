import { posix } from 'node:path'
import type { Rename } from '../../store/index.js'
import { escapeRegExp, languageOf, maskSource, type SourceLanguage } from '../../support/index.js'

interface TestVersions {
  /** Where the test has moved to. Relative imports are written as from there. */
  movedTo?: string
  /** The test as it is after the renames. What that still imports is another module of the same name, such as a library. */
  current?: string
}

/**
 * A test's text with its imports, and the names that they bind, changed to follow modules that were renamed. `renames` are
 * of files or folders, in order.
 */
export function followRenames(path: string, text: string, renames: Rename[], versions: TestVersions = {}): string {
  const { movedTo = path, current = '' } = versions
  const language = languageOf(path)
  if (language === 'javascript') return followInJavaScript(text, renames, { from: path, to: movedTo })
  if (language !== 'python' && language !== 'go') return text
  const follow = language === 'go' ? followInGo : followInPython
  return renames
    .filter((rename) => language === 'python' || isFolder(rename))
    .flatMap(spellingsOf)
    .filter((spelling) => follow(current, spelling) === current)
    .reduce(follow, text)
}

/** The path by which a file is imported: without its ending, and without `index` or `__init__`. */
export function moduleNameOf(path: string): string {
  return path.replace(/(\/(index|__init__))?\.\w+$/, '')
}

const isFolder = ({ from }: Rename) => languageOf(from) === undefined
const scriptEnding = /\.[cm]?[jt]sx?$/
const specifier =
  /((?:\bfrom|\bimport|\brequire|\.(?:\w*[mM]ock|\w+Actual|resolve))(?:<.*?>)?\s*\(?\s*(['"]))(.+?)(?=\2)/g

function followInJavaScript(text: string, renames: Rename[], test: Rename): string {
  const files = renames.filter(({ from }) => scriptEnding.test(from))
  return text.replace(specifier, (whole, lead: string, _quote, written: string) => {
    const alias = /^([@~#$]\w*|src)\//.exec(written)?.[0]
    if (alias) {
      const renamed = files.flatMap(withoutSharedFolders).reduce(followSpecifier, written.slice(alias.length))
      return lead + alias + renamed
    }
    if (!written.startsWith('.')) return whole
    const target = posix.join(test.from, '..', written)
    const renamed = files.reduce(followSpecifier, target)
    if (renamed === target && posix.dirname(test.from) === posix.dirname(test.to)) return whole
    const relative = posix.relative(posix.dirname(test.to), renamed) || '.'
    return lead + (/^\.\.?(\/|$)/.test(relative) ? relative : `./${relative}`)
  })
}

/** A specifier may leave out `index` and the ending, or give `.js` for `.ts`. */
function followSpecifier(target: string, { from, to }: Rename): string {
  const stemOf = (path: string) => path.replace(scriptEnding, '')
  const moduleOf = (path: string) => stemOf(path).replace(/\/index$/, '')
  if (target === from) return to
  if (scriptEnding.test(target)) return stemOf(target) === stemOf(from) ? stemOf(to) + posix.extname(target) : target
  return moduleOf(target) === moduleOf(from) ? moduleOf(to) : target
}

/** An import names a module from some root, which may be any folder that holds both its old and its new place. */
function withoutSharedFolders(rename: Rename): Rename[] {
  const top = /^[^/]+\//.exec(rename.from)?.[0]
  if (!top || !rename.to.startsWith(top)) return [rename]
  return [rename, ...withoutSharedFolders({ from: rename.from.slice(top.length), to: rename.to.slice(top.length) })]
}

function spellingsOf({ from, to }: Rename): Rename[] {
  const moduleOf = (path: string) => path.replace(/(\/__init__)?\.py$/, '')
  return withoutSharedFolders({ from: moduleOf(from), to: moduleOf(to) })
}

function followInPython(text: string, rename: Rename): string {
  const [from, to] = [rename.from.replaceAll('/', '.'), rename.to.replaceAll('/', '.')]
  const [oldName, newName] = [posix.basename(rename.from), posix.basename(rename.to)]
  const [oldParent, newParent] = [from.slice(0, -oldName.length - 1), to.slice(0, -newName.length - 1)]
  const word = (name: string) => `(?<![\\w.])${escapeRegExp(name)}\\b`
  const qualifiers: Rename[] = []
  const renameIn = (names: string, name: Rename) =>
    names.replace(new RegExp(`(?<!\\bas )${word(name.from)}( as\\b)?`, 'g'), (_, alias = '') => {
      if (!alias) qualifiers.push(name)
      return name.to + alias
    })
  const followed = text
    .replace(/^([ \t]*import )(.*)/gm, (_, lead, names) => lead + renameIn(names, { from, to }))
    .replace(/^([ \t]*from \.*)([\w.]*) import (\([^)]*\)|.*)/gm, (whole, lead, module: string, names: string) => {
      if (`${module}.`.startsWith(`${from}.`)) return `${lead}${to}${module.slice(from.length)} import ${names}`
      const isAlone = new RegExp(`^${escapeRegExp(oldName)}( as \\w+)?\\s*$`).test(names)
      if (module !== oldParent || (newParent !== oldParent && !(isAlone && newParent))) return whole
      return `${lead}${newParent} import ${renameIn(names, { from: oldName, to: newName })}`
    })
    .replace(new RegExp(`(\\b(?:patch|setattr)\\(\\s*['"])${escapeRegExp(from)}\\.`, 'g'), (_, lead) => `${lead}${to}.`)
  return qualifiers.reduce((result, name) => renameInCode(result, 'python', name), followed)
}

function followInGo(text: string, { from, to }: Rename): string {
  const imported = new RegExp(`^((?:import)?[ \\t]*)([\\w.]+ )?"([^"\\n]*/)${escapeRegExp(from)}"(?=[ \\t]*\\r?$)`, 'm')
  const [line, lead, alias = '', root] = imported.exec(text) ?? []
  if (line === undefined) return text
  const followed = text.replace(imported, () => `${lead}${alias}"${root}${to}"`)
  return alias ? followed : renameInCode(followed, 'go', { from: posix.basename(from), to: posix.basename(to) })
}

/** Renames a module where code uses it. Strings stay, since they may be what a test expects. */
function renameInCode(text: string, language: SourceLanguage, { from, to }: Rename): string {
  const { masked } = maskSource(text, language)
  const use = new RegExp(`(?<![\\w.]|from )${escapeRegExp(from)}(?=\\.\\w|(?<=\\(${escapeRegExp(from)}), ['"])`, 'g')
  return text.replace(use, (name, at: number) => (masked.startsWith(name, at) ? to : name))
}
