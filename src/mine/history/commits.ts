import { askGit, git, resolveCommit } from '../../store/index.js'
import { InputError } from '../../support/index.js'
import type { MinedRepository } from './repository.js'

export interface Commit {
  id: string
  parents: string[]
  /** When it was committed, in ISO 8601. */
  date: string
  message: string
  /** What differs from its first parent. */
  paths: string[]
}

/** The newest `most` first-parent commits and the one before them, oldest first. */
export async function readCommits(
  { path }: MinedRepository,
  from: string | undefined,
  most: number,
): Promise<Commit[]> {
  const head = await resolveCommit(path, from ?? 'HEAD')
  if (!head)
    throw new InputError(
      from
        ? `--from ${from}: no such commit in ${path}. Give a branch, a tag or a commit id.`
        : `${path} has no commits to mine.`,
    )
  const commits = (await listCommits(path, ['--first-parent', `--max-count=${most + 1}`, head])).toReversed()
  const pairs = commits.slice(1).map(({ id, parents }) => `${id} ${parents[0]}\n`)
  const flags = ['--stdin', '-r', '-z', '--no-renames', '--ignore-submodules']
  const changes = await git(['diff-tree', ...flags], { cwd: path, input: pairs.join('') })
  const byId = new Map(commits.map((commit) => [commit.id, commit]))
  const fields = changes.split('\0')
  for (let at = 0, current: Commit | undefined; at < fields.length; at++) {
    const field = fields[at] ?? ''
    if (field.startsWith(':')) current?.paths.push(fields[++at] ?? '')
    else current = byId.get(field)
  }
  return commits
}

/** The commits that a merge brings, oldest first. */
export async function listMergedCommits({ path }: MinedRepository, { parents }: Commit): Promise<Commit[]> {
  const [first, ...others] = parents
  if (others.length === 0) return []
  return listCommits(path, ['--reverse', '--no-merges', '--max-count=200', ...others, `^${first}`])
}

/** The same for every clone of a repository, unless it is shallow. */
export async function findRootCommit({ path }: MinedRepository, head: string): Promise<string> {
  return (await askGit(['rev-list', '--first-parent', '--max-parents=0', head], { cwd: path })) ?? ''
}

async function listCommits(cwd: string, range: string[]): Promise<Commit[]> {
  const format = '--format=%x00%H%x00%P%x00%cI%x00%B%x00'
  const listing = await git(['rev-list', '--encoding=UTF-8', format, ...range], { cwd })
  return [...listing.matchAll(/\0(\w{40})\0([\w ]*)\0([^\0]*)\0([^\0]*)\0/g)].map(
    ([, id = '', parents = '', date = '', message = '']) => ({
      id,
      parents: parents.split(' ').filter(Boolean),
      date,
      message: message.trim(),
      paths: [],
    }),
  )
}
