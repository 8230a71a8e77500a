import { quotePath } from '../../git/git.js'
import type { StoredCommit } from '../../git/store.js'
import { isHidden } from './hidden-files.js'
import type { FileSet } from './other-names.js'
import type { FileChange, ProjectCommit } from './read-commits.js'
import { asLines, type ScratchRepository } from './scratch-repository.js'

export interface RewrittenHistory {
  tip: StoredCommit
  /** The commits that name parents which the history lacks. */
  shallow: string[]
}

const branch = 'refs/heads/main'

/**
 * Makes the commits again without the hidden files, and with these messages. A file stays as it was where its next
 * version is hidden. A commit keeps its id if nothing in it or before it is hidden.
 */
export async function rewriteCommits(
  repository: ScratchRepository,
  commits: ProjectCommit[],
  hidden: FileSet,
  messages: Map<string, string>,
): Promise<RewrittenHistory> {
  /** For each commit that does not stay, the id or the mark of the one in its place. */
  const replacements = new Map<string, string>()
  const script: string[] = []
  for (const [index, commit] of commits.entries()) {
    const parents = [...new Set(commit.parents.map((parent) => replacements.get(parent) ?? parent))]
    const message = messages.get(commit.id) ?? ''
    const addsHidden = commit.changes.some(({ after }) => isHidden(hidden, after))
    if (!addsHidden && message === commit.message && !commit.parents.some((parent) => replacements.has(parent)))
      continue
    const edits = writeEdits(commit.changes, hidden)
    const isOnlyHidden = commit.changes.length > 0 && edits.length === 0
    if (isOnlyHidden && parents[0]) {
      replacements.set(commit.id, parents[0])
      continue
    }
    const mark = `:${index + 1}`
    replacements.set(commit.id, mark)
    const header = [`reset ${branch}`, `commit ${branch}`, `mark ${mark}`, ...commit.credits.map(mendCredit)]
    const ancestry = parents.map((parent, place) => `${place === 0 ? 'from' : 'merge'} ${parent}`)
    script.push(asLines([...header, `data ${message.length}`, message, ...ancestry, ...edits, '']))
  }
  const ends = commits.filter(({ id, parents, namesParents }) => namesParents && !parents[0] && !replacements.has(id))
  const head = commits.at(-1) as ProjectCommit
  const name = replacements.get(head.id) ?? head.id
  const tip = commits.find(({ id }) => id === name) ?? (await importCommits(repository, script, name))
  return { tip: { id: tip.id, tree: tip.tree }, shallow: ends.map(({ id }) => id) }
}

/** The commands of `git fast-import` for the changes that may be seen. */
function writeEdits(changes: FileChange[], hidden: FileSet): string[] {
  const removals = changes.flatMap(({ before, after }) =>
    before && before.rawPath !== after?.rawPath && !hidden.paths.has(before.path)
      ? `D ${quotePath(before.rawPath)}`
      : [],
  )
  const writes = changes.flatMap(({ after }) =>
    after && !isHidden(hidden, after) ? `M ${after.mode} ${after.id} ${quotePath(after.rawPath)}` : [],
  )
  return [...removals, ...writes]
}

/** Old tools wrote names and dates that `git fast-import` refuses. */
function mendCredit(line: string): string {
  const isSound = /^encoding |^\w+ ([^<>]* )?<[^<>]*> \d+ [+-](0\d|1[0-3])\d\d$|^\w+ [^<>]* <[^<>]*> \d+ \+1400$/.test(
    line,
  )
  if (isSound) return line
  const [name = '', address = ''] = line.split(/[<>]/)
  return `${name.trimEnd()} <${address}> ${/> (\d+)/.exec(line)?.[1] ?? 0} +0000`
}

async function importCommits(repository: ScratchRepository, script: string[], mark: string): Promise<StoredCommit> {
  const input = script.join('') + asLines([`get-mark ${mark}`, `ls ${mark} ""`, 'done'])
  // Unpacking a few objects would start another process.
  const settings = ['-c', 'core.protectNTFS=false', '-c', 'fastimport.unpackLimit=0']
  const output = await repository.git([...settings, 'fast-import', '--quiet', '--done'], input)
  const [id = '', tree = ''] = output.match(/[\da-f]{40}/g) ?? []
  return { id, tree }
}
