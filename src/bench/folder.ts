import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isChainFolder } from '../chain/folder/manifest.js'
import { readStored } from '../measures/stored.js'
import { homeFolder } from '../sandbox/home.js'
import { attemptsIn, benchmark, benchmarkIn, benchmarkStoreIn } from '../store/benchmark.js'
import { git } from '../store/git.js'
import { type Lock, tryLock } from '../store/lock.js'
import { benchmarksFolder } from '../store/state-folder.js'
import { Store } from '../store/store.js'
import { CannotRunError, InputError } from '../support/errors.js'
import { writeJson } from '../support/json.js'
import { isWithin, namesIn, parentsOf, removePath } from '../support/paths.js'
import type { Roster } from './matrix.js'

const ownNames = ['attempts', 'store', 'steps.csv', 'steps.jsonl']

/** What a folder holds so far: nothing, if it is new. */
export function readRoster(out: string): Roster {
  const empty: Roster = { format: 1, id: randomUUID(), chains: [], agents: [], arms: [], attempts: [] }
  if (existsSync(benchmarkIn(out))) {
    const stored = readStored(benchmarkIn(out), benchmark, 'Restore it, or give another --out.')
    if (stored.attempts.length > 0 && !stored.arms)
      throw new InputError(`${out} was not written by \`tieoff bench\`. Give another --out.`)
    return { ...empty, ...stored }
  }
  const problem = objectionTo(out)
  if (problem) throw new InputError(`--out ${out} ${problem}. Give a new folder for the results.`)
  return empty
}

function objectionTo(out: string): string | undefined {
  const file = [...parentsOf(out), out].find((path) => existsSync(path) && !statSync(path).isDirectory())
  if (file) return file === out ? 'is a file' : `lies under a file, ${file}`
  if ([...parentsOf(out), out].some(isChainFolder)) return 'lies in a chain'
  if (isWithin(homeFolder(), out)) return 'holds your home folder, and the agents may not see it'
  const taken = ownNames.find((name) => existsSync(join(out, name)))
  return taken && `already holds ${taken}, which tieoff would overwrite`
}

export function writeRoster(out: string, roster: Roster): void {
  writeJson(benchmarkIn(out), roster)
}

/** Where a benchmark's workspaces, homes and cached gradings lie. They may hold secrets, and are of use here only. */
export function takeWorkFolder({ id }: Roster): { work: string; lock: Lock } {
  const work = join(benchmarksFolder(), id)
  mkdirSync(work, { recursive: true, mode: 0o700 })
  const lock = tryLock(work)
  if (!lock)
    throw new CannotRunError('Another tieoff process is working on a copy of this benchmark. Wait for it to end.')
  return { work, lock }
}

/** Makes the folder if need be, and takes it for this process. If nothing has been planned by its release, it is as before. */
export function takeFolder(out: string): Lock {
  const wasThere = existsSync(out)
  if (!existsSync(benchmarkIn(out))) writeRoster(out, readRoster(out))
  const lock = tryLock(benchmarkStoreIn(out))
  if (!lock)
    throw new CannotRunError(`Another tieoff process is working on ${out}. Wait for it to end, or stop it with Ctrl-C.`)
  return {
    release() {
      lock.release()
      if (readRoster(out).attempts.length > 0) return
      for (const path of [benchmarkStoreIn(out), attemptsIn(out), benchmarkIn(out)]) removePath(path)
      if (!wasThere && namesIn(out).length === 0) removePath(out)
    },
  }
}

export function openStore(out: string): Store {
  // They hold sealed checks, which a run in a repository around them would otherwise hand to its agent.
  for (const folder of [benchmarkStoreIn(out), attemptsIn(out)]) {
    mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, '.gitignore'), '*\n')
  }
  return new Store(benchmarkStoreIn(out))
}

/** Packs the store's loose objects, so that the folder is small and quick to copy. */
export async function compact(store: Store): Promise<void> {
  const objects = join(store.folder, 'objects')
  const loose = namesIn(objects).flatMap((head) => namesIn(join(objects, head)).map((tail) => `${head}${tail}\n`))
  const input = loose.filter((line) => /^[0-9a-f]{40}\n$/.test(line)).join('')
  if (!input) return
  mkdirSync(join(objects, 'pack'), { recursive: true })
  await git(['pack-objects', '--quiet', join(objects, 'pack/pack')], store.options({ input }))
  await git(['prune-packed', '--quiet'], store.options())
}
