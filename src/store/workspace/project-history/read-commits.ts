import { asLines, fromLatin1, type ScratchRepository } from './scratch-repository.js'
import type { HistoryLimits } from './source.js'

/** A file as one commit has it. */
export interface FileVersion {
  path: string
  /** The path's bytes, which may not be UTF-8. */
  rawPath: string
  mode: string
  id: string
}

/** The two versions have different paths where a file was renamed. */
export interface FileChange {
  before?: FileVersion
  after?: FileVersion
}

export interface ProjectCommit {
  id: string
  tree: string
  /** None where the history ends, although the commit may name some. */
  parents: string[]
  namesParents: boolean
  /** Its `author`, `committer` and `encoding` lines. */
  credits: string[]
  message: string
  /** Against its first parent. Without one, every file is new. */
  changes: FileChange[]
}

const submoduleMode = '160000'

/** The `depth` latest commits up to `head`, and their parents. Each comes after its own parents. */
export async function readCommits(
  repository: ScratchRepository,
  head: string,
  depth: number,
  limits: HistoryLimits,
): Promise<ProjectCommit[]> {
  repository.endHistoryAt([])
  // Sorting by parents would have git walk the whole history first.
  const listing = await repository.git(['rev-list', '--parents', `--max-count=${depth}`, head])
  const rows = listing.split('\n').map((line) => line.split(' '))
  const graph = new Map(rows.map(([id = '', ...parents]) => [id, parents]))
  const ids = sortParentsFirst(graph, head)
  repository.endHistoryAt(ids.filter((id) => !graph.has(id)))

  const pairs = asLines(ids.map((id) => [id, ...(graph.get(id) ?? []).slice(0, 1)].join(' ')))
  // A check may have been much changed as it was moved, so a slight likeness counts as a rename.
  const diff = ['diff-tree', '--stdin', '--always', '--root', '-r', '-z', '-M20%', '-l300']
  const changes = parseChanges(await repository.git(diff, pairs, { mostBytes: limits.listingBytes }))
  const commits: ProjectCommit[] = []
  for await (const [id, content] of repository.read(ids))
    commits.push({ id, ...parseCommit(content), parents: graph.get(id) ?? [], changes: changes.get(id) ?? [] })
  return commits
}

/** The files that these commits add or change. A submodule is none. */
export function listVersions(commits: ProjectCommit[]): FileVersion[] {
  const versions = commits.flatMap(({ changes }) => changes.flatMap(({ after }) => after ?? []))
  return versions.filter(({ mode }) => mode !== submoduleMode)
}

function sortParentsFirst(graph: Map<string, string[]>, head: string): string[] {
  const sorted = new Set<string>()
  for (const stack = [head]; stack.length > 0; ) {
    const unsorted = graph.get(stack.at(-1) as string)?.find((parent) => !sorted.has(parent))
    if (unsorted) stack.push(unsorted)
    else sorted.add(stack.pop() as string)
  }
  return [...sorted]
}

function parseCommit(content: string) {
  const [header = ''] = content.split('\n\n', 1)
  const lines = header.split('\n')
  return {
    tree: header.slice('tree '.length, header.indexOf('\n')),
    namesParents: lines.some((line) => line.startsWith('parent ')),
    credits: lines.filter((line) => /^(author|committer|encoding) /.test(line)),
    message: content.slice(header.length + 2),
  }
}

/** Reads the output of `git diff-tree --stdin -z`: each commit's id, and then its changes. */
function parseChanges(listing: string): Map<string, FileChange[]> {
  const byCommit = new Map<string, FileChange[]>()
  const fields = listing.split('\0').values()
  const versionOf = (rawPath: string, mode = '', id = '') =>
    Number(mode) ? { path: fromLatin1(rawPath), rawPath, mode, id } : undefined
  let changes: FileChange[] = []
  for (const field of fields) {
    if (!field.startsWith(':')) {
      changes = []
      byCommit.set(field, changes)
      continue
    }
    const [oldMode, newMode, oldId, newId, status = ''] = field.slice(1).split(' ')
    const oldPath = fields.next().value ?? ''
    const newPath = status.startsWith('R') ? (fields.next().value ?? '') : oldPath
    changes.push({ before: versionOf(oldPath, oldMode, oldId), after: versionOf(newPath, newMode, newId) })
  }
  return byCommit
}
