import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { blobOf, extractOuterIgnores, git, listWork, Store, type TreeId } from '../../../store/index.js'
import { CannotRunError } from '../../../support/index.js'
import { type ChainRecord, chainRecord, testParts } from '../export/chain-record.js'
import { asUngradable } from './ungradable.js'

/** One step's grading. All that it needs lies in `folder`. */
export interface VerifierJob {
  folder: string
  step: string
  tree: TreeId
}

/** Reads what `prepareJob` put in a job's folder. `root` stands for the repository. */
export function openJob(folder: string): { record: ChainRecord; store: Store; root: string } {
  const record = chainRecord.parse(JSON.parse(readFileSync(join(folder, testParts.record), 'utf8')))
  // A plan's sealed folder may lie outside its repository.
  const depth = Math.max(0, ...Object.keys(record.sealed).map((path) => path.split('../').length))
  return { record, store: new Store(join(folder, 'store')), root: join(folder, 'in/'.repeat(depth + 1), record.folder) }
}

/** Copies the chain from the task's `tests`, and the agent's work from `workdir`, into `folder`. Nothing of theirs runs. */
export async function prepareJob(tests: string, workdir: string, folder: string): Promise<TreeId> {
  const { record, store } = await copyChain(tests, folder).catch(asUngradable)
  const tracked = new Set([...(await store.files(record.start.tree)).keys(), ...record.unignored])
  const outer = await extractOuterIgnores(store, record.start.ignores, record.start.tree)
  const { work } = await listWork(store, workdir, { tracked, outer })
  return store.write(await store.capture(workdir, [...work.keys()]))
}

async function copyChain(tests: string, folder: string) {
  writeFileSync(join(folder, testParts.record), readFileSync(join(tests, testParts.record)))
  const { record, store, root } = openJob(folder)
  await git(['unpack-objects', '-q'], store.options({ input: readFileSync(join(tests, testParts.start)) }))
  for (const [blob, relativePath] of Object.entries(record.blobs)) {
    const path = join(tests, testParts.checks, relativePath)
    if (!existsSync(path) || blobOf(await store.add(readFileSync(path))) !== blob)
      throw new CannotRunError(`${path} is not as it was exported. Change the chain, and export it again.`)
  }
  mkdirSync(root, { recursive: true })
  for (const [path, entry] of Object.entries(record.sealed)) {
    mkdirSync(dirname(resolve(root, path)), { recursive: true })
    writeFileSync(resolve(root, path), await store.read(entry))
  }
  return { record, store }
}
