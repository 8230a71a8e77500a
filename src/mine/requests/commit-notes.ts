import { changedPaths } from '../../store/index.js'
import { clip } from '../../support/index.js'
import { type Commit, listMergedCommits } from '../history/commits.js'
import { linesOnlyIn } from '../history/patches.js'
import type { CommitRange } from '../steps/commit-range.js'

/** What the developers said of a change. */
export interface CommitNotes {
  messages: string[]
  changelog: string[]
  /** The subjects of commits that the change may rest on. */
  earlierSubjects: string[]
  /** How many commits it holds, merged ones included. */
  commitCount: number
}

const changelog =
  /(^|\/)(change(s|log)?|history|news|release[-_ ]?notes)(\.\w+)?$|(^|\/)(\.changeset|changelog\.d|newsfragments|changes)\/[^/]+$/i
const chore =
  /^\W*((chore|ci|docs?|style|tests?|build)(\(.*\))?!?:|(bump|release|prepare|start|update) .*(version|release|changelog|dependenc)|(add|update|fix|more)\w* (\w+ )?(tests?|changelog|typos?|docs)\b|(release |version |bump to )?v?\d+\.\d+|(apply )?(code )?(lint|format(ting)?|gofmt|clean ?up)\W*$|\[?(pre-commit|autofix)|wip\b|fixup!)/i

const refactoring =
  /^\W*(refactor|perf\b|simplify|clean ?up|reformat|format code|(fix|remove|add|improve)\w* .{0,20}(clippy|lint|ruff|mypy|pyright|typing|type hints|unused imports|docstring|typo))/i

/** The messages and changelog entries of some commits, in their order, without those of chores. */
export async function readCommitNotes(
  { repo, trees, paths }: CommitRange,
  commits: Commit[],
  entangled: Commit[],
): Promise<CommitNotes> {
  const earlierSubjects = entangled
    .map((commit) => ownMessageOf(commit).split('\n')[0] ?? '')
    .filter((subject) => !chore.test(subject) && !refactoring.test(subject))
  const notes: CommitNotes = { messages: [], changelog: [], earlierSubjects, commitCount: 0 }
  for (const commit of commits) {
    const inner = await listMergedCommits(repo, commit)
    notes.commitCount += Math.max(1, inner.length)
    const own = ownMessageOf(commit)
    if (commit.paths.some(paths.isSource) || !commits.some((other) => other.paths.some(paths.isSource)))
      notes.messages.push(own, ...inner.map(({ message }) => message))
    const [old, now] = await trees.around(commit)
    for (const path of changedPaths(old, now).filter((each) => changelog.test(each))) {
      const added = linesOnlyIn(await trees.text(now, path), await trees.text(old, path))
      const entries = added.filter((line) => !/^(#|[-=~^]{3,}|\W*(version|release|unreleased|v?\d+\.\d+))/i.test(line))
      const text = [...new Set(entries)].join('\n')
      notes.changelog.push(clip(path.endsWith('.xml') ? text.replace(/<[^>\n]*>/g, '') : text, 3000))
    }
  }
  const informative = notes.messages.filter((message) => message && !chore.test(message))
  return { ...notes, messages: informative.length > 0 ? informative : notes.messages.filter(Boolean) }
}

/** A merge's own words, without the line that git wrote or the chores that a squashed merge lists. */
function ownMessageOf({ message }: Commit): string {
  const lines = message.replace(/^Merge (pull request|branch|remote|tag|\S+ into).*\s*/i, '').split('\n')
  return lines.filter((line) => !(line.startsWith('* ') && chore.test(line))).join('\n')
}
