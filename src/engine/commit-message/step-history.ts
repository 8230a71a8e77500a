import { askGit, type ChainOutline, type OutlineStep, splitNul } from '../../store/index.js'
import { readTrailers, type StepTrailer, trailerName, trailerOf } from './trailer.js'
import { isUndoneByHand } from './undone-work.js'

/** The last that a history says of a step. */
export interface StepCommit extends StepTrailer {
  /** The commit that brought the work. */
  commit: string
  /** When that was authored, in seconds. */
  time: number
  isReverted: boolean
}

interface LoggedCommit {
  commit: string
  time: number
  message: string
}

/** The outline with `mergedAs` on each step whose work is in the history of `head`. */
export async function markMergedSteps(
  outline: ChainOutline,
  root: string,
  head: string | undefined,
): Promise<ChainOutline> {
  const commits = await findStepCommits(outline, root, head)
  const steps = outline.steps.map((step) => {
    const found = commits.get(step.id)
    if (!found || found.isReverted) return step
    return { ...step, mergedAs: found.commit, hasNewChecks: found.checks !== trailerOf(outline, step).checks }
  })
  return { ...outline, steps }
}

/** What the history of `head` says of the outline's steps, by their ids. */
export async function findStepCommits(
  outline: ChainOutline,
  root: string,
  head: string | undefined,
): Promise<Map<string, StepCommit>> {
  const commits = new Map<string, StepCommit>()
  if (!head) return commits
  const history = await readStepHistory(root, head)
  const stepCommits = history.map(({ commit }) => commit)
  for (const step of outline.steps) {
    const found = findStepCommit(history, outline, step)
    if (!found) continue
    const isReverted = found.isReverted || (await isUndoneByHand(root, found.commit, head, stepCommits))
    commits.set(step.id, { ...found, isReverted })
  }
  return commits
}

function findStepCommit(history: StepCommit[], outline: ChainOutline, step: OutlineStep): StepCommit | undefined {
  const { key, position, total } = trailerOf(outline, step)
  const ofRequest = history.filter((entry) => entry.key === key)
  const found = ofRequest.find((entry) => entry.position === position)
  // If some of several equal requests have left the plan, nothing tells which remain, unless all of them were merged.
  const formerTotal = Math.max(...ofRequest.map((entry) => entry.total))
  const isAmbiguous = formerTotal > total && ofRequest.filter(({ isReverted }) => !isReverted).length < formerTotal
  return isAmbiguous ? undefined : found
}

/** The steps that the commits up to `head` have brought, by their trailers, and whether each was reverted since. */
async function readStepHistory(root: string, head: string): Promise<StepCommit[]> {
  const patterns = [`${trailerName}:`, 'This reverts commit', 'Revert "'].map((text) => `--grep=${text}`)
  const matching = await readLog(root, ['--fixed-strings', ...patterns, head])
  const first = matching.findIndex(({ message }) => readTrailers(message).length > 0)
  const commits = first === -1 ? [] : matching.slice(first)
  const effects = new Map<string, StepCommit[]>()
  for (const [index, logged] of commits.entries()) {
    const reverted = await findRevertedCommits(root, logged, commits.slice(0, index))
    // Reverting a revert brings the work back.
    const undone = reverted
      .flatMap((each) => effects.get(each.commit) ?? stepsBroughtBy(each))
      .map((step) => ({ ...step, isReverted: !step.isReverted }))
    effects.set(logged.commit, latestOfEach([...stepsBroughtBy(logged), ...undone]))
  }
  return latestOfEach([...effects.values()].flat())
}

function stepsBroughtBy({ commit, time, message }: LoggedCommit): StepCommit[] {
  return readTrailers(message).map((trailer) => ({ ...trailer, commit, time, isReverted: false }))
}

function latestOfEach(steps: StepCommit[]): StepCommit[] {
  return [...new Map(steps.map((step) => [`${step.key} ${step.position}`, step])).values()]
}

const revertNote = /This reverts commit ([0-9a-f]{7,64})(?:.*, reversing\s+changes made to ([0-9a-f]{7,64}))?/g

async function findRevertedCommits(root: string, { message }: LoggedCommit, earlier: LoggedCommit[]) {
  const named: LoggedCommit[] = []
  // The revert of a merge names the parent that stays.
  for (const [, commit = '', mainline] of message.matchAll(revertNote))
    named.push(...(await readLog(root, mainline ? [`${mainline}..${commit}`] : ['--no-walk', commit])))
  if (named.length > 0 || readTrailers(message).length > 0) return named
  // A rebase leaves the note with an id that is gone, and a reverted pull request has no such note.
  const subjectOf = (text: string) => text.split('\n')[0]?.replace(/ \(#\d+\)/g, '')
  const subject = /^Revert "(.*)"$/.exec(subjectOf(message) ?? '')?.[1]
  return earlier.filter((each) => subjectOf(each.message) === subject).slice(-1)
}

/** Oldest first. A commit that the repository lacks gives none. */
async function readLog(root: string, revisions: string[]): Promise<LoggedCommit[]> {
  const options = ['-z', '--topo-order', '--reverse', '--no-show-signature', '--no-notes', '--format=%H %at%n%B']
  const log = await askGit(['log', ...options, ...revisions, '--'], { cwd: root })
  return splitNul(log ?? '').map((record) => {
    const [, commit = '', time, message = ''] = /^(\w+) (\d*)\n(.*)$/s.exec(record) ?? []
    return { commit, time: Number(time), message }
  })
}
