import { lstatSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import picomatch from 'picomatch'
import { z } from 'zod'
import { type Files, filterFiles } from '../../store/index.js'
import { hashOf, memoize } from '../../support/index.js'

const manifestNames = [
  '{package.json,package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-*.yaml,bun.lock,bun.lockb,.npmrc,.yarnrc*}',
  '{pyproject.toml,setup.py,setup.cfg,Pipfile,Pipfile.lock,poetry.lock,pdm.lock,uv.lock,pylock*.toml}',
  '{*requirements*.{txt,in},constraints*.txt,requirements/*}',
  '{go.mod,go.sum,go.work,Cargo.toml,Cargo.lock,pom.xml,*.gradle,*.gradle.kts}',
  '{Gemfile,Gemfile.lock,*.gemspec,composer.json,composer.lock,*.csproj,packages.lock.json}',
  '{.nvmrc,.node-version,.python-version,.tool-versions,rust-toolchain*}',
]

const manifestGlobs = manifestNames.map((name) => `**/${name}`)
const matchesManifest = picomatch(manifestGlobs, { dot: true })

/** Whether a file says which dependencies to install. */
export const isManifest = memoize((path) => matchesManifest(path))

export function manifestsKey(files: Files): string {
  return hashOf([...filterFiles(files, (path) => isManifest(path))].sort())
}

/** What an installation was made from, besides the manifests: these files, or the whole tree. */
export const inputsSchema = z.union([z.array(z.string()), z.literal('everything')])
export type SetupInputs = z.infer<typeof inputsSchema>

/** Equal for two trees when `setup` would do the same in both. */
export function inputsKey(read: SetupInputs, files: Files): string {
  if (read === 'everything') return hashOf([...files].sort())
  // Whatever read a folder's files would also read a new one beside them.
  const tops = findScannedFolders(read, files)
  const neighbours = [...files.keys()].filter((path) => tops.has(topOf(path))).sort()
  const folders = tops.size > 0 ? [...new Set([...files.keys()].map(topOf))].sort() : []
  return hashOf([manifestsKey(files), read.map((path) => files.get(path)), neighbours, folders])
}

const topOf = (path: string) => path.slice(0, path.indexOf('/') + 1)
const kindOf = (path: string) => `${posix.dirname(path)}/*${posix.extname(path)}`
const description =
  /(^|\/)((README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE(S|LOG)|HISTORY)[^/a-z]*(\.(md|rst|txt))?|\.gitignore)$/

/**
 * The top folders that `setup` seems to have gone through. One file read among unread ones of its kind was asked for by
 * name, as a package's version is, and so was a readme or a licence.
 */
function findScannedFolders(read: string[], files: Files): Set<string> {
  const wasRead = new Set(read)
  const significant = read.filter((path) => !description.test(path))
  const passedOver = new Set([...files.keys()].filter((path) => !wasRead.has(path) && !isManifest(path)).map(kindOf))
  const tops = significant.map(topOf)
  const hasOtherRead = (top: string) => tops.indexOf(top) !== tops.lastIndexOf(top)
  return new Set(significant.filter((path) => !passedOver.has(kindOf(path)) || hasOtherRead(topOf(path))).map(topOf))
}

/**
 * Watches which of a newly written tree's files get read, by their access times. A `setup` that copies or compiles the
 * project reads its source, and must then run again when that changes. Undefined where reads leave no trace.
 */
export async function watchReads(folder: string, files: Files): Promise<(() => string[]) | undefined> {
  const timesOf = (path: string) => {
    const stats = lstatSync(join(folder, path), { bigint: true, throwIfNoEntry: false })
    return `${stats?.atimeNs} ${stats?.ctimeNs}`
  }
  // Reading this file shows whether the file system records access times.
  const sentinel = '../sentinel'
  writeFileSync(join(folder, sentinel), 'unread')
  const before = new Map([...files.keys(), sentinel].map((path) => [path, timesOf(path)]))
  // The file system's clock moves in ticks.
  await sleep(20)
  readFileSync(join(folder, sentinel))
  const isTraced = timesOf(sentinel) !== before.get(sentinel)
  rmSync(join(folder, sentinel))
  if (!isTraced) return undefined
  return () => [...files.keys()].filter((path) => !isManifest(path) && timesOf(path) !== before.get(path))
}
