import { existsSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { quote } from 'shell-quote'
import { isLockFile } from '../../../engine/index.js'
import { layerMetadataFiles } from '../../../environment/index.js'
import {
  type ChangeSource,
  type ComparedFile,
  compareFiles,
  listChangedFiles,
  storePath,
  treeAfter,
} from '../../../run/index.js'
import { benchmarkStoreFolder, Store, type TreeId } from '../../../store/index.js'
import { CannotRunError } from '../../../support/index.js'
import { RunCommands } from '../commands.js'
import type { ReportModel } from '../report-model.js'
import { fitFiles } from './budget.js'
import type { FileDiff, FileLines, TreeChange } from './change.js'
import { describeFile, showLines } from './describe-file.js'
import { createKindFinder } from './file-kinds.js'
import { type ListedChange, listChanges } from './sources.js'

/** Characters of hunks that there is room for: in one answer of the server, and in a saved page. */
const room = { served: 30_000_000, steps: 4_000_000, rounds: 1_000_000, generated: 300_000 }

/** Changes are read together, which saves calls of git, but not so many that their files would fill the memory. */
const changesAtOnce = 20

type ReadChange = TreeChange & { compared: ComparedFile[] }

const storeFolderOf = ({ within, folder }: ReportModel) =>
  within ? benchmarkStoreFolder(within.benchmark) : storePath(folder)

/** One change of this run by its key, or by `KEY-FILE` the lines of one of its files. Any other name gives nothing. */
export async function readChange(model: ReportModel, name: string): Promise<TreeChange | FileLines | undefined> {
  const [key = '', id] = name.split('-')
  const listed = listChanges(model).get(key)
  if (!listed) return undefined
  const [{ compared, ...change }] = (await createChangeReader(model)([listed.source])) as [ReadChange]
  if (id === undefined) {
    fitFiles(change.files, room.served, (file) => commandFor(model, listed, file, true))
    return change
  }
  const file = compared[change.files.findIndex((each) => each.id === id)]
  return file?.after.text ? { lines: showLines(file, file.after.text.replace(/\n$/, '').split('\n')) } : undefined
}

/** Every change, cut to what a saved page has room for. Every file is still named. */
export async function readSavedChanges(model: ReportModel): Promise<Map<string, TreeChange>> {
  const read = createChangeReader(model)
  const places = new Map<FileDiff, ListedChange>()
  const all = [...listChanges(model)]
  const changes = new Map<string, TreeChange>()
  for (let at = 0; at < all.length; at += changesAtOnce) {
    const some = all.slice(at, at + changesAtOnce)
    const results = await read(some.map(([, { source }]) => source))
    for (const [index, [key, listed]] of some.entries()) {
      const { files, problem } = results[index] as ReadChange
      for (const file of files) places.set(file, listed)
      changes.set(key, { files, problem })
    }
  }
  const partOf = (file: FileDiff) =>
    file.kind === 'generated' ? 'generated' : places.get(file)?.isWhole ? 'steps' : 'rounds'
  let left = 0
  for (const part of ['generated', 'steps', 'rounds'] as const) {
    const files = [...places.keys()].filter((file) => partOf(file) === part)
    left = fitFiles(files, room[part] + left, (file) => commandFor(model, places.get(file) as ListedChange, file))
  }
  return changes
}

function commandFor(model: ReportModel, { source, step, isWhole }: ListedChange, file: FileDiff, isServed = false) {
  if (!model.within && isWhole && !isLockFile(file.path))
    return new RunCommands(model.summary, true).forStep('diff', step)
  if (!model.within && !isServed) return quote(['tieoff', 'review', model.summary.run])
  return quote(['git', '--git-dir', storeFolderOf(model), 'diff', '--text', source.from, source.to])
}

function createChangeReader(model: ReportModel) {
  const folder = storeFolderOf(model)
  const store = existsSync(join(folder, 'HEAD')) ? new Store(folder) : undefined
  const tests = new Set(model.steps.flatMap(({ editedTests }) => editedTests))
  let kinds: ReturnType<typeof createKindFinder> | undefined
  const gone = { files: [], compared: [], problem: 'The diff is no longer stored.' }
  const isWork = ({ path }: { path: string }) => !(model.within && layerMetadataFiles.includes(path))
  return async function read(sources: ChangeSource[]): Promise<ReadChange[]> {
    if (!store) return sources.map(() => gone)
    try {
      kinds ??= createKindFinder(store, model.state.started.start.tree, tests)
      const kindOf = await kinds
      const pairs = await pLimit(4).map(
        sources,
        async (source): Promise<[TreeId, TreeId]> => [source.from, await treeAfter(store, source)],
      )
      const lists = (await listChangedFiles(store, pairs)).map((files) => files.filter(isWork))
      const all = await compareFiles(store, lists.flat(), model.mask)
      return lists.map(({ length }) => {
        const compared = all.splice(0, length)
        return { compared, files: compared.map((file) => describeFile(file, kindOf(file))) }
      })
    } catch (error) {
      if (!(error instanceof CannotRunError)) throw error
      if (sources.length > 1) return (await pLimit(4).map(sources, (source) => read([source]))).flat()
      return [{ ...gone, problem: `The diff could not be read. ${error.message}` }]
    }
  }
}
