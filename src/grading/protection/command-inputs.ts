import { posix } from 'node:path'
import {
  type CommandTrace,
  findMentionedPaths,
  isCheckScript,
  isCodeFile,
  isExpectedData,
  isToolSetting,
  joinPath,
  manifestSettings,
  mayBeSetting,
  type ProgramLaunch,
  packageFolders,
  scriptNames,
  traceCommand,
} from '../../runners/index.js'
import { changedPaths, type Files, filterFiles, overlayFiles, takeFrom } from '../../store/index.js'
import { isWithin } from '../../support/index.js'
import { TestSurface, viewTree, viewTreeUncached } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'

export interface CommandTrees {
  /** The tree that the commands have passed on. */
  files: Files
  /** The start tree, with what has been approved since. */
  frozen: Files
  sealed: Files
  /** Folders whose scripts and manifests stay the agent's. */
  agentFolders: string[]
}

/**
 * `files` without the agent's edits to what may decide the exit code of these commands: the scripts that they run, tools'
 * settings and expected data. Reverting too much does no harm, as long as it is not the product.
 */
export async function withoutInputEdits(
  context: GradingContext,
  commands: string[],
  trees: CommandTrees,
): Promise<Files> {
  const { store } = context.runtime
  const { files, frozen, sealed } = trees
  const isAgents = (path: string) => trees.agentFolders.some((folder) => isWithin(path, folder))
  const changed = changedPaths(frozen, files).filter((path) => !sealed.has(path) && !context.surface.has(path))
  if (changed.length === 0 || commands.length === 0) return files
  const traceOn = (tree: Files) =>
    Promise.all(commands.map((command) => traceCommand(command, viewTree(store, tree), { skipsCompared: true })))
  // A sealed script decides by itself, and what it runs is the product under test.
  const [before, after, whole] = await Promise.all([
    traceOn(filterFiles(frozen, (path) => !sealed.has(path))),
    traceOn(filterFiles(files, (path) => !sealed.has(path))),
    traceOn(overlayFiles(frozen, sealed)),
  ])
  const traces = [...before, ...after]
  const scriptFiles = new Set(traces.flatMap((each) => [...each.files]))
  const published = await findMentionedPaths(
    [...frozen.keys()].filter((path) => posix.basename(path) === 'package.json'),
    changed.filter((path) => scriptFiles.has(path) && !isCheckScript(path)),
    viewTree(store, frozen),
  )
  const isScript = (path: string) =>
    scriptFiles.has(path) &&
    !isAgents(path) &&
    !published.includes(path) &&
    (!context.hiddenTestsOnly || isCheckScript(path))
  const compared = whole.flatMap((each) => comparedPathsOf(each, sealed))
  const isData = (path: string) =>
    frozen.has(path) && (isExpectedData(path) || compared.some((other) => isWithin(path, other)))

  // A plain operand is what a tool looks at, as in `grep -q port config.yaml`. To the project's own script it may be a limit.
  const launches = whole.flatMap((each) => each.launches)
  const isOfTool = (operands: string[]) => !operands.some((path) => scriptFiles.has(path))
  const subjects = new Set(launches.map(operandsOf).filter(isOfTool).flat())
  const revertible = changed.filter((path) => !subjects.has(path))
  const given = launches.flatMap(settingsOf)
  const scriptFolders = [...scriptFiles].map(posix.dirname).filter((folder) => isCheckScript(`${folder}/`))
  const packages = packageFolders(files.keys())
  const mayBeInput = (path: string) =>
    mayBeSetting(path, packages) ||
    given.includes(path) ||
    scriptFolders.some((folder) => !packages.has(folder) && isWithin(path, folder))
  const inputs = await findUnusedByProduct(
    context,
    revertible.filter((path) => !isToolSetting(path) && mayBeInput(path)),
    trees,
    (path) => (scriptFiles.has(path) && !published.includes(path)) || mayBeInput(path),
  )
  const reverted = takeFrom(files, frozen, [
    ...changed.filter((path) => isScript(path) || isData(path)),
    ...revertible.filter(isToolSetting),
    ...inputs,
  ])

  const scripts = traces.flatMap((each) => scriptNames(each.launches))
  const manifests = new TestSurface([{ tests: [], settings: [], mixed: manifestSettings(scripts) }], store)
  const isManifest = (path: string) => manifests.isMixed(path) && !isAgents(path)
  return manifests.freeze(reverted, takeFrom(reverted, frozen, revertible.filter(isManifest)))
}

/**
 * Those of `paths` that the product's code does not name. An old file is looked for in the old code, so that a mention
 * added since does not free it.
 */
async function findUnusedByProduct(
  { runtime: { store }, surface }: GradingContext,
  paths: string[],
  { files, frozen }: CommandTrees,
  isTooling: (path: string) => boolean,
) {
  const isProduct = (path: string) => isCodeFile(path) && !surface.has(path) && !isToolSetting(path) && !isTooling(path)
  const findNamed = (tree: Files, isAsked: (path: string) => boolean) =>
    findMentionedPaths([...tree.keys()].filter(isProduct), paths.filter(isAsked), viewTreeUncached(store, tree))
  if (paths.length === 0) return []
  const isOld = (path: string) => frozen.has(path)
  const products = [...(await findNamed(frozen, isOld)), ...(await findNamed(files, (path) => !isOld(path)))]
  return paths.filter((path) => !products.includes(path))
}

/** The files and folders that hold what is expected. Where one side of a comparison is sealed, the other is the work. */
function comparedPathsOf({ launches, texts }: CommandTrace, sealed: Files): string[] {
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

const takesSettings = /^(-[cpb]|--(config\S*|project|rcfile|settings|ignore-path|build))$/

/** The files that a launch is given as its settings. */
function settingsOf({ dir, words }: ProgramLaunch): string[] {
  const args = /^(test|\[\[?|grep|wc)$/.test(words[0] ?? '') ? [] : words.flatMap((word) => word.split('='))
  return args.flatMap((word, at) => (takesSettings.test(args[at - 1] ?? '') ? joinPath(dir, word) : []))
}

function operandsOf(launch: ProgramLaunch): string[] {
  const settings = settingsOf(launch)
  const words = launch.words.filter((word, at) => at > 0 || word.includes('/'))
  return words.flatMap((word) => joinPath(launch.dir, word) || []).filter((path) => !settings.includes(path))
}
