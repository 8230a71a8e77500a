import { CannotRunError, InputError } from '../support/errors.js'
import { count } from '../support/text.js'
import { type MinedChain, publish } from './chain/publish.js'
import { type Objections, settle } from './chain/settle.js'
import { chooseWindows } from './chain/windows.js'
import { Library } from './code/library.js'
import type { Dig } from './dig.js'
import { Fates } from './funnel.js'
import { type Commit, readCommits, rootCommitOf } from './history/commits.js'
import type { Span, Stretch } from './steps/stretch.js'
import { openNewestStretch } from './steps/stretches.js'
import { isLikely, walk } from './steps/walk.js'

export interface Yield {
  chains: MinedChain[]
  fates: Fates
  warnings: string[]
}

const mostStretches = 3
/** Each try that fails adds an objection. This many show that the trouble lies with no one commit. */
const mostTries = 8

export async function mineRepository(dig: Dig): Promise<Yield> {
  const { source, options } = dig
  const history = await readCommits(source, options.from, options.commits)
  const result: Yield = { chains: [], fates: new Fates(), warnings: [] }
  const stretches: Stretch[] = []
  try {
    const shares = await survey(dig, history, stretches, result)
    const repository = `${source.name}@${(await rootCommitOf(source, (history.at(-1) as Commit).id)).slice(0, 10)}`
    for (const stretch of stretches) {
      const chains = shares.filter((each) => each === stretch).length
      if (chains > 0) await makeChains(stretch, chains, repository, result)
    }
  } finally {
    for (const { lab } of stretches) await lab.pool.close()
  }
  const limit = source.isShallow
    ? 'This is a shallow clone: run `git fetch --unshallow` in it for the rest of its history.'
    : history.length > options.commits
      ? 'Raise --commits to look further back.'
      : `It has ${count(history.length, 'first-parent commit')}.`
  const steps = result.chains.map((chain) => chain.steps.length)
  if (steps.length < options.chains || steps.some((length) => length < options.steps)) {
    const found =
      steps.length === 0
        ? 'no step'
        : `${count(steps.length, 'chain')} of ${steps.join(' and ')} ${steps.join() === '1' ? 'step' : 'steps'}`
    result.warnings.push(
      `The history of ${source.name} gave ${found}, where ${options.chains > 1 ? `${options.chains} chains of ` : ''}${options.steps} were wanted. ${limit}`,
    )
  }
  return result
}

/** A few more steps than are needed, to choose a window from and to replace any that fail their proof. */
const withSpare = (steps: number, chains: number) => steps * chains + Math.ceil(steps / 4)

/** Walks back through one stretch after another. Gives the stretch of each of the longest chains to be had. */
async function survey(
  dig: Dig,
  history: Commit[],
  stretches: Stretch[],
  { fates, warnings }: Yield,
): Promise<Stretch[]> {
  const { steps, chains } = dig.options
  const library = new Library(dig.trees)
  const offers: { stretch: Stretch; length: number }[] = []
  const lacking = () => chains - offers.filter(({ length }) => length === steps).length
  for (let rest = history; rest.length > 1 && lacking() > 0 && stretches.length < mostStretches; ) {
    const stretch = await openNewestStretch(dig, library, rest, withSpare(steps, lacking())).catch((error) => {
      if (stretches.length === 0 || !(error instanceof CannotRunError || error instanceof InputError)) throw error
      warnings.push(`The history up to ${rest.at(-1)?.id.slice(0, 10)} was not mined. ${error.message}`)
    })
    if (!stretch) break
    stretches.push(stretch)
    const likely = stretch.commits.filter((commit) => isLikely(commit, stretch.paths)).length
    dig.meter.expect(Math.min(likely, withSpare(steps, lacking())), Math.min(likely, steps * chains))
    const { spans, drops, reached, wall } = await walk(stretch, withSpare(steps, lacking()), steps * lacking())
    await stretch.lab.pool.close()
    fates.record(stretch.commits.slice(reached + 1), spans, drops)
    for (let left = spans.length; left > 0; left -= steps) offers.push({ stretch, length: Math.min(left, steps) })
    const first = rest.indexOf(stretch.commits[0] as Commit)
    const hadTests = [...(await dig.trees.of(stretch.commits[0] as Commit)).keys()].some(stretch.paths.isTest)
    const older = wall === undefined ? (hadTests ? first : 0) : first + Math.min(wall + 1, stretch.commits.length - 1)
    if (older > 0 && lacking() > 0) {
      const cause = wall === undefined ? 'changes the test runner' : 'is the oldest that runs in this environment'
      warnings.push(`No chain reaches across commit ${rest[older]?.id.slice(0, 10)}, which ${cause}.`)
      if (wall === undefined)
        fates.record(
          rest.slice(older, older + 1),
          [],
          new Map([[rest[older]?.id ?? '', { kind: 'it changes the test runner' }]]),
        )
    }
    rest = rest.slice(0, older)
  }
  return offers
    .sort((a, b) => b.length - a.length)
    .slice(0, chains)
    .map(({ stretch }) => stretch)
}

async function makeChains(
  stretch: Stretch,
  chains: number,
  repository: string,
  { chains: made, fates, warnings }: Yield,
): Promise<void> {
  const { options, meter } = stretch.dig
  const objections: Objections = { banned: new Map(), unsteady: new Map() }
  warnings.push(...stretch.warnings)
  let commits = stretch.commits
  for (let left = chains, tries = 0; left > 0; tries++) {
    if (tries === mostTries)
      throw new CannotRunError(
        `The grader keeps failing the chain: ${[...objections.banned.values()].at(-1)?.detail ?? 'the tests are too flaky.'}`,
      )
    const part = { ...stretch, commits }
    const { spans, drops, reached } = await walk(
      part,
      withSpare(options.steps, left),
      options.steps * left,
      objections.banned,
    )
    fates.record(commits.slice(reached + 1), spans, drops)
    const [window] = await chooseWindows(part, spans, options.steps, left)
    if (!window) return
    const done = made.reduce((sum, chain) => sum + chain.steps.length, 0)
    meter.expect(spans.length, done + Math.min(spans.length, options.steps * left))
    const settled = await settle(part, window, objections, repository, done)
    if (!settled) continue
    fates.keep(window)
    const [first, last] = [(window[0] as Span).base, (window.at(-1) as Span).end].map((commit) =>
      commits.indexOf(commit),
    ) as [number, number]
    const within = new Set(commits.slice(first + 1, last).map(({ id }) => id))
    made.push(
      publish(
        stretch,
        settled,
        repository,
        fates.dropped.filter(({ commit }) => within.has(commit)).map(({ commit, reason }) => ({ commit, reason })),
      ),
    )
    commits = commits.slice(0, first + 1)
    ;[left, tries] = [left - 1, -1]
  }
}
