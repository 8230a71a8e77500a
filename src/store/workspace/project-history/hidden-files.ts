import { createHash } from 'node:crypto'
import { resolve } from 'node:path'
import { parentsOf, readOrEmpty } from '../../../support/index.js'
import { blobOf, type Files } from '../../git/files.js'
import { holdsSecrets } from '../../secrets/secret-files.js'
import { secretsInFile, spellingsOf } from '../../secrets/secrets.js'
import { addOtherNames, type FileSet, findMoves } from './other-names.js'
import { type FileVersion, listVersions, type ProjectCommit } from './read-commits.js'
import { fromLatin1, type ScratchRepository, toLatin1 } from './scratch-repository.js'
import type { HistoryLimits, HistorySource } from './source.js'

/** What every part of the search for sealed content works from. */
export interface HistorySearch {
  repository: ScratchRepository
  source: HistorySource
  limits: HistoryLimits
  /** The start tree, which the agent is given anyway. */
  shown: FileSet
  /** The sealed files as the checkout has them now. */
  current: SealedVersion[]
}

interface SealedVersion {
  path: string
  id: string
  text: string
}

/** The files of the history that are sealed, secret or copied, under any name. */
export interface HiddenFiles extends FileSet {
  sealedVersions: SealedVersion[]
  /** Every spelling of the run's secrets, and of those in these files. */
  secrets: string[]
}

export function describeShown(files: Files): FileSet {
  // Empty files are alike by chance, so one is never a copy of another.
  return { paths: new Set(files.keys()), ids: new Set([...[...files.values()].map(blobOf), blobIdOf(Buffer.alloc(0))]) }
}

/** Files of the checkout. A folder or a large file reads as empty. */
export function readCurrentVersions(root: string, paths: string[], limits: HistoryLimits): SealedVersion[] {
  return paths.map((path) => {
    const content = readOrEmpty(resolve(root, path), { mostBytes: limits.fileBytes })
    return { path, id: blobIdOf(content), text: content.toString('latin1') }
  })
}

export async function findHiddenFiles(search: HistorySearch, commits: ProjectCommit[]): Promise<HiddenFiles> {
  const { repository, source, limits, shown, current } = search
  const versions = listVersions(commits)
  const changes = commits.flatMap((commit) => [...commit.changes, ...findMoves(commit.changes)])
  const gone = [...new Set(versions.map(({ path }) => path))].filter((path) => !shown.paths.has(path))
  const findAll = (isWanted: (path: string) => boolean, known: SealedVersion[]) =>
    addOtherNames({ paths: new Set(gone.filter(isWanted)), ids: new Set(known.map(({ id }) => id)) }, changes, shown)
  const copies = new Set(source.copies)
  const isCopied = (path: string) => [...parentsOf(path), path].some((part) => copies.has(part))
  const sealed = findAll(source.isSealed, current)
  const copied = findAll(isCopied, readCurrentVersions(source.root, source.copies, limits))
  const secret = findAll((path) => holdsSecrets(path, ''), [])

  const isWanted = ({ id }: FileVersion) => (sealed.ids.has(id) || secret.ids.has(id)) && isReadable(search, id)
  const pathOf = new Map(versions.filter(isWanted).map(({ id, path }) => [id, path]))
  const [sealedVersions, secrets] = [[...current], new Set(source.secrets)]
  for await (const [id, text] of repository.read(pathOf.keys())) {
    const path = pathOf.get(id) ?? ''
    if (sealed.ids.has(id)) sealedVersions.push({ path, id, text })
    else for (const found of secretsInFile(path, fromLatin1(text))) secrets.add(found)
  }
  return {
    paths: new Set([sealed, copied, secret].flatMap(({ paths }) => [...paths])),
    ids: new Set([sealed, copied, secret].flatMap(({ ids }) => [...ids])),
    sealedVersions,
    secrets: [...secrets].flatMap(spellingsOf).map(toLatin1),
  }
}

export function isHidden({ paths, ids }: FileSet, version: FileVersion | undefined): boolean {
  return version !== undefined && (paths.has(version.path) || ids.has(version.id))
}

/** Whether a blob has been measured, and is small enough to be searched. */
export function isReadable({ repository, limits }: HistorySearch, id: string): boolean {
  return (repository.sizeOf(id) ?? Number.POSITIVE_INFINITY) <= limits.fileBytes
}

function blobIdOf(content: Buffer): string {
  return createHash('sha1').update(`blob ${content.length}\0`).update(content).digest('hex')
}
