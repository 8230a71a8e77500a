import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { readValidated } from '../measures/index.js'
import { isChainFolder } from '../plan/index.js'
import { homeFolder } from '../sandbox/index.js'
import {
  attemptsFolder,
  benchmarkFile,
  benchmarkSchema,
  benchmarkStoreFolder,
  benchmarksFolder,
  git,
  Store,
  tryLock,
} from '../store/index.js'
import { CannotRunError, InputError, isWithin, listFolder, parentsOf, removePath, writeJson } from '../support/index.js'
import type { BenchManifest } from './matrix.js'

const ownNames = ['attempts', 'store', 'steps.csv', 'steps.jsonl']

/** Reads a folder's `benchmark.json`. A new folder gets an empty one. */
export function readManifest(out: string): BenchManifest {
  const empty: BenchManifest = { format: 1, id: randomUUID(), chains: [], agents: [], arms: [], attempts: [] }
  if (existsSync(benchmarkFile(out))) {
    const stored = readValidated(benchmarkFile(out), benchmarkSchema, 'Restore it, or give another --out.')
    if (stored.attempts.length > 0 && !stored.arms)
      throw new InputError(`${out} was not written by \`tieoff bench\`. Give another --out.`)
    return { ...empty, ...stored }
  }
  const problem = findOutProblem(out)
  if (problem) throw new InputError(`--out ${out} ${problem}. Give a new folder for the results.`)
  return empty
}

function findOutProblem(out: string): string | undefined {
  const file = [...parentsOf(out), out].find((path) => existsSync(path) && !statSync(path).isDirectory())
  if (file) return file === out ? 'is a file' : `lies under a file, ${file}`
  if ([...parentsOf(out), out].some(isChainFolder)) return 'lies in a chain'
  if (isWithin(homeFolder(), out)) return 'holds your home folder, and the agents may not see it'
  const taken = ownNames.find((name) => existsSync(join(out, name)))
  return taken && `already holds ${taken}, which tieoff would overwrite`
}

/** Locks the folder of a benchmark's workspaces, homes and cached gradings. They may hold secrets, so it is not in `--out`. */
export function lockWorkFolder({ id }: BenchManifest): { folder: string } & Disposable {
  const folder = join(benchmarksFolder(), id)
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const lock = tryLock(folder)
  if (!lock)
    throw new CannotRunError('Another tieoff process is working on a copy of this benchmark. Wait for it to end.')
  return { folder, [Symbol.dispose]: () => lock.release() }
}

/** Makes the folder if need be, and locks it. If no attempt was planned in the meantime, disposing removes what was made. */
export function lockResultsFolder(out: string): Disposable {
  const wasThere = existsSync(out)
  if (!existsSync(benchmarkFile(out))) writeJson(benchmarkFile(out), readManifest(out))
  const lock = tryLock(benchmarkStoreFolder(out))
  if (!lock)
    throw new CannotRunError(`Another tieoff process is working on ${out}. Wait for it to end, or stop it with Ctrl-C.`)
  return {
    [Symbol.dispose]() {
      lock.release()
      if (readManifest(out).attempts.length > 0) return
      for (const path of [benchmarkStoreFolder(out), attemptsFolder(out), benchmarkFile(out)]) removePath(path)
      if (!wasThere && listFolder(out).length === 0) removePath(out)
    },
  }
}

export function openResultsStore(out: string): Store {
  // They hold sealed checks, which a run in a repository around them would otherwise hand to its agent.
  for (const folder of [benchmarkStoreFolder(out), attemptsFolder(out)]) {
    mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, '.gitignore'), '*\n')
  }
  return new Store(benchmarkStoreFolder(out))
}

/** Packs the store's loose objects, so that the folder is small and quick to copy. */
export async function compactStore(store: Store): Promise<void> {
  const objects = join(store.folder, 'objects')
  const loose = listFolder(objects).flatMap((head) => listFolder(join(objects, head)).map((tail) => `${head}${tail}\n`))
  const input = loose.filter((line) => /^[0-9a-f]{40}\n$/.test(line)).join('')
  if (!input) return
  mkdirSync(join(objects, 'pack'), { recursive: true })
  await git(['pack-objects', '--quiet', join(objects, 'pack/pack')], store.options({ input }))
  await git(['prune-packed', '--quiet'], store.options())
}
