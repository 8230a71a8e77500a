import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { askGit, git, Store, stateFolder, tryGit } from '../../store/index.js'
import { CannotRunError, hashOf, InputError, isFolder, realPath, removePath, slugOf } from '../../support/index.js'

/** A repository to mine. It is only ever read. */
export interface MinedRepository {
  name: string
  /** Where git can read it. */
  path: string
  /** Its public address, if it has one. */
  url?: string
  isShallow: boolean
  /** Holds all that mining it leaves behind. */
  home: string
}

const isAddress = (typed: string) => /^(\w[\w+]*:\/\/|[\w.-]+@[\w.-]+:)/.test(typed)

export async function openRepository(typed: string): Promise<MinedRepository> {
  const place = isAddress(typed) ? withoutLogin(typed) : await findTopFolder(typed)
  const name = nameOf(place)
  const home = join(stateFolder(), 'mining', `${name}-${hashOf(place).slice(0, 10)}`)
  mkdirSync(home, { recursive: true, mode: 0o700 })
  const path = isAddress(typed) ? await updateMirror(typed, join(home, 'mirror')) : place
  const facts = await git(['rev-parse', '--is-shallow-repository', '--show-object-format'], { cwd: path })
  const [isShallow, format] = facts.split('\n')
  if (format !== 'sha1') throw new InputError(`${place} uses ${format} object ids, which tieoff cannot mine yet.`)
  const origin = isAddress(typed) ? typed : await askGit(['config', 'remote.origin.url'], { cwd: path })
  const url = origin && isAddress(origin) ? withoutLogin(origin) : undefined
  return { name, path, url, isShallow: isShallow === 'true', home }
}

/** A store that can read the repository's objects, and keeps its own apart. */
export async function openStore({ path, home }: MinedRepository): Promise<Store> {
  const store = new Store(join(home, 'store'))
  const objects = resolve(path, await git(['rev-parse', '--git-path', 'objects'], { cwd: path }))
  mkdirSync(join(store.folder, 'objects/info'), { recursive: true })
  writeFileSync(join(store.folder, 'objects/info/alternates'), `${objects}\n`)
  return store
}

async function findTopFolder(typed: string): Promise<string> {
  const cwd = realPath(resolve(typed))
  if (!isFolder(cwd))
    throw new InputError(`There is no folder at ${cwd}. Give the path or the address of a git repository.`)
  const { code, stdout, stderr } = await tryGit(['rev-parse', '--absolute-git-dir'], { cwd })
  if (code !== 0) {
    const cause = stderr.includes('not a git repository') ? 'it is not a git repository' : stderr.trim()
    throw new InputError(`Cannot mine ${cwd}: ${cause}. Give the path or the address of a git repository.`)
  }
  return realPath((await askGit(['rev-parse', '--show-toplevel'], { cwd })) || stdout.toString().trim())
}

async function updateMirror(address: string, folder: string): Promise<string> {
  const isKnown = existsSync(folder)
  const draft = `${folder}.new`
  removePath(draft)
  const { code, stderr } = isKnown
    ? await tryGit(['fetch', '--quiet', '--', address, '+refs/heads/*:refs/heads/*'], { cwd: folder })
    : await tryGit(['clone', '--quiet', '--bare', '--', address, draft], { cwd: dirname(folder) })
  if (code !== 0)
    throw new CannotRunError(
      `Could not fetch ${withoutLogin(address)}. Clone it yourself, and give the folder.\n${withoutLogin(stderr.trim())}`,
    )
  if (isKnown) return folder
  await git(['remote', 'remove', 'origin'], { cwd: draft })
  renameSync(draft, folder)
  return folder
}

function withoutLogin(text: string): string {
  return text.replace(/(\w:\/\/)[^/\s]+@/g, '$1')
}

function nameOf(place: string): string {
  const path = place.replace(/\/?(\.git)?\/*$/, '')
  // A folder called `repo` says less than the one around it.
  const name = /^(repo|git|src|main)$/.test(basename(path)) ? basename(dirname(path)) : basename(path)
  return slugOf(name.replace(/.*:/, '')) || 'project'
}
