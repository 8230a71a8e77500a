import { posix } from 'node:path'
import type { Launch } from '../runners/commands/follow.js'
import type { Project } from '../runners/runner.js'
import { type Trace, trace } from '../runners/scripts.js'
import { isCode, isExpectedData, namedIn } from '../runners/test-support.js'
import { isToolSetting, manifestSettings, mayBeSetting, packageFolders } from '../runners/tool-settings.js'
import { joinPath } from '../runners/tree.js'
import { isScriptLike } from '../runners/usual-surface.js'
import { changedPaths, type Files, filterFiles, layOver, takeFrom } from '../store/files.js'
import { isWithin } from '../support/paths.js'
import type { Grader } from './assignment.js'
import { projectOf, skimOf } from './project.js'
import { TestSurface } from './surface.js'

export interface CommandTrees {
  /** The tree that the commands have passed on. */
  files: Files
  /** The start tree, with what has been approved since. */
  frozen: Files
  sealed: Files
}

/**
 * `files` without the agent's edits to what may decide the exit code of these commands: the scripts that they run, tools'
 * settings and expected data. Taking back too much does no harm, as long as it is not the product.
 */
export async function withoutInputEdits(grader: Grader, commands: string[], trees: CommandTrees): Promise<Files> {
  const { store } = grader.host
  const { files, frozen, sealed } = trees
  const changed = changedPaths(frozen, files).filter((path) => !sealed.has(path) && !grader.surface.has(path))
  if (changed.length === 0 || commands.length === 0) return files
  const traceOn = (tree: Files) =>
    Promise.all(commands.map((command) => trace(command, projectOf(store, tree), decidingPart)))
  // A sealed script is the judge, and what it runs is the thing judged.
  const [before, after, whole] = await Promise.all([
    traceOn(filterFiles(frozen, (path) => !sealed.has(path))),
    traceOn(filterFiles(files, (path) => !sealed.has(path))),
    traceOn(layOver(frozen, sealed)),
  ])
  const run = new Set([...before, ...after].flatMap((each) => [...each.files]))
  const compared = whole.flatMap((each) => comparedBy(each, sealed))
  const isScript = (path: string) => run.has(path) && (!grader.hiddenTestsOnly || isScriptLike(path))
  const isData = (path: string) =>
    frozen.has(path) && (isExpectedData(path) || compared.some((other) => isWithin(path, other)))

  // What a command names as a plain operand is what it looks at, as in `grep -q port config.yaml`.
  const subjects = new Set(whole.flatMap(({ launches }) => launches.flatMap(operandsOf)))
  const open = changed.filter((path) => !subjects.has(path))
  const settings = await settingsAmong(grader, open, trees)
  const wholly = takeFrom(files, frozen, [...changed.filter((path) => isScript(path) || isData(path)), ...settings])
  const scripts = [...before, ...after].flatMap(({ launches }) =>
    launches.flatMap(({ via }) => via.map(({ name }) => name)),
  )
  const manifests = new TestSurface([{ tests: [], settings: [], mixed: manifestSettings(scripts) }], store)
  return manifests.freeze(
    wholly,
    takeFrom(
      wholly,
      frozen,
      open.filter((path) => manifests.isMixed(path)),
    ),
  )
}

async function settingsAmong({ host: { store }, surface }: Grader, paths: string[], { files, frozen }: CommandTrees) {
  const tops = packageFolders(files.keys())
  const unsure = paths.filter((path) => !isToolSetting(path) && mayBeSetting(path, tops))
  const isProduct = (path: string) =>
    isCode(path) && !surface.has(path) && !isToolSetting(path) && !mayBeSetting(path, tops)
  const readBy = (project: Project, some: string[]) => namedIn(project.files.filter(isProduct), some, project)
  // An old file is asked about as things were, so that a mention added since does not free it.
  const products = [
    ...(await readBy(
      skimOf(store, frozen),
      unsure.filter((path) => frozen.has(path)),
    )),
    ...(await readBy(
      skimOf(store, files),
      unsure.filter((path) => !frozen.has(path)),
    )),
  ]
  return paths.filter((path) => isToolSetting(path) || (unsure.includes(path) && !products.includes(path)))
}

/** Drops what only feeds a comparison, as `node shop.js` does in `node shop.js | grep -q 70`. */
function decidingPart(shell: string): string {
  const rest = shell
    .replace(/(?<=(?:^|[\s;&|])(?:(?:test|\[\[?|case) [^;&|\n]*|\w+="?))\$\((?:[^()]|\([^()]*\))*\)/g, 'output')
    .replace(/(?<=^|[;&]|\|\|)[^;&|\n]*(2>&1)?\s*\|(?!\|)(?=\s*(grep|diff|cmp|jq -e)\b)/gm, ' ')
  const writers = /(?<=^|[;&|])[^;&|\n>]*>\s*(?!\/dev\/|&)([^\s;&|]+)/gm
  return rest.replace(writers, (writer, output: string) => (rest.split(output).length > 2 ? ' true' : writer))
}

/** The files and folders that hold what is expected. Where one side of a comparison is sealed, the other is the work. */
function comparedBy({ launches, texts }: Trace, sealed: Files): string[] {
  const text = texts.join('\n').replace(/>\s+/g, '>')
  const spelt = [...text.matchAll(/\b(?:diff|cmp|grep \S*f)\s([^;&|\n]*)/g)].map(([, operands = '']) =>
    operands.split(/[\s"']+/).flatMap((word) => joinPath(word) || []),
  )
  const started = launches.filter(({ words }) => /^(diff|cmp)$/.test(posix.basename(words[0] ?? ''))).map(operandsOf)
  return [...spelt, ...started]
    .filter((operands) => !operands.some((path) => sealed.has(path)))
    .flat()
    .filter((path) => !text.includes(`>${path}`))
}

function operandsOf({ dir, words }: Launch): string[] {
  const takesSettings = /^(-[cpb]|--(config\S*|project|rcfile|settings|ignore-path|build))$/
  const isTest = /^(test|\[\[?)$/.test(words[0] ?? '')
  return words
    .slice(1)
    .flatMap((word, at) => (!isTest && takesSettings.test(words[at] ?? '') ? [] : joinPath(dir, word) || []))
}
