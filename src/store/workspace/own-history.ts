import { join } from 'node:path'
import { isRealFolder, listFolder, readPlainFile, writeUnder } from '../../support/index.js'

/** The parts of `.git` that hold commits, branches, tags and stashes. Git runs nothing from them. */
export const historyParts = ['objects', 'refs', 'packed-refs', 'logs', 'worktrees']

/** Whether someone has committed, stashed, branched or tagged in a repository that tieoff made. */
export function hasOwnHistory(folder: string): boolean {
  const git = join(folder, '.git')
  if (!isRealFolder(git)) return false
  const refs = listFolder(join(git, 'refs')).flatMap((kind) => [
    kind,
    ...listFolder(join(git, 'refs', kind)).map((name) => `${kind}/${name}`),
  ])
  return (
    listFolder(git).some((name) => name === 'logs' || name === 'packed-refs') ||
    refs.some((ref) => !['heads', 'tags', 'heads/main'].includes(ref))
  )
}

/** Gives a branch to the commits that would be lost when `main` and HEAD move to `next`. */
export function branchLostCommits(folder: string, next: string | undefined): void {
  const read = (path: string) => readPlainFile(join(folder, '.git', path))
  const main = read('refs/heads/main').trim() || /^(\w+) refs\/heads\/main$/m.exec(read('packed-refs'))?.[1]
  // tieoff writes no log, so a tip that is in one was put there by a person.
  const isMoved = main !== undefined && read('logs/refs/heads/main').includes(` ${main} `)
  for (const tip of [isMoved ? main : '', read('HEAD').trim()])
    if (/^[\da-f]{40}$/.test(tip) && tip !== next)
      writeUnder(folder, `.git/refs/heads/kept-${tip.slice(0, 8)}`, `${tip}\n`)
}
