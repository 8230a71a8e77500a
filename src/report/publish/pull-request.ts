import { existsSync } from 'node:fs'
import { acceptedSteps } from '../../engine/index.js'
import { commitTests } from '../../run/index.js'
import { askGit, git, isAncestorCommit, resolveCommit } from '../../store/index.js'
import { CannotRunError, clip, count, InputError, oneLine } from '../../support/index.js'
import { runMarkdown } from '../markdown/run.js'
import { RunCommands } from '../model/commands.js'
import type { ReportModel } from '../model/report-model.js'
import { GitHub, listRemoteBranches, push } from './remote.js'

export interface PullOptions {
  remote: string
  branch?: string
  base?: string
  repo?: string
  title?: string
  draft?: boolean
  withTests?: boolean
}

export interface Published {
  url: string
  action: 'created' | 'updated'
  remote: string
  branch: string
  commit: string
  tests: { added: string[]; leftOut: string[] }
  /** How many commits a person has put on the branch after the accepted work. */
  ungraded: number
}

/** Pushes a run's accepted work, and makes its report the body of a pull request. Nothing is pushed until gh has answered. */
export async function publishPullRequest(model: ReportModel, options: PullOptions): Promise<Published> {
  const { root, run } = model.state.started
  const { local, tip, ungraded } = await findAcceptedWork(model)
  const { remote, branch = local, repo } = options
  const ask = (...args: string[]) => askGit(args, { cwd: root })
  const address = await ask('remote', 'get-url', '--push', '--', remote)
  if (address === undefined)
    throw new InputError(
      `There is no remote ${remote}. Add one with \`git remote add\`, or name another with --remote.`,
    )
  if (branch.startsWith('-') || (await ask('check-ref-format', `refs/heads/${branch}`)) === undefined)
    throw new InputError(`${branch} cannot be the name of a branch. Give --branch another.`)
  const { commit, ...tests } = options.withTests
    ? await commitTests(model, tip)
    : { commit: tip, added: [], leftOut: [] }

  const owner = /^(?:\w+:\/\/[^/]+\/|[^/:]+:)([^/]+)\/[^/]+\/?$/.exec(address)?.[1]
  const github = new GitHub({ root, branch, owner, repo })
  const existing = github.find()
  const target = { root, run, remote, branch }
  const { tips, main } = listRemoteBranches(target)
  const started = await findStartingBranch(model, local)
  const base = options.base ?? (started && tips.has(started) && !repo ? started : undefined)
  // Pushing there would merge the work with no review.
  if (branch === base || (branch === main && !repo))
    throw new InputError(`${branch} is a branch that pull requests merge into. Give --branch another name.`)
  await push(target, commit, tips.get(branch))

  const pushed = { remote, branch, commit, tests, ungraded }
  const report = `${ungraded > 0 ? `> ⚠️ **${ungradedNote(ungraded)}**\n\n` : ''}${runMarkdown(model)}`
  if (existing) {
    github.update(existing, report, options)
    return { url: existing.url, action: 'updated', ...pushed }
  }
  const title = options.title ?? clip(oneLine(model.summary.title), 200)
  return { url: github.create(report, { title, base, draft: options.draft }), action: 'created', ...pushed }
}

export function ungradedNote(commits: number): string {
  return `The branch has ${count(commits, 'later commit')} that no check has seen. The report covers only the run's work.`
}

async function findAcceptedWork(model: ReportModel): Promise<{ local: string; tip: string; ungraded: number }> {
  const { state, isLive, summary } = model
  const refuse = (message: string) => new InputError(new RunCommands(summary).inMessage(message))
  const { started, branch, voided } = state
  const kept = acceptedSteps(state)
  if (voided) throw new InputError(voided.message)
  if (!existsSync(started.root))
    throw new InputError(`This run's repository, ${started.root}, is gone. Put it back there.`)
  if (isLive) throw new CannotRunError('This run is still going. Wait for it to end, or stop it with Ctrl-C.')
  if (summary.steps.some(({ isDecisionStored }) => isDecisionStored))
    throw refuse('The run was stopped before it acted on a decision of yours. Run `tieoff resume` first.')
  if (!branch || kept.length === 0)
    throw refuse('This run has no accepted step, so there is nothing to push. `tieoff status` says why.')
  const tip = await resolveCommit(started.root, `refs/heads/${branch}`)
  const last = kept.at(-1)?.commit ?? ''
  // The report must not vouch for a branch that lacks the work, or that still holds work which was since rejected.
  const takenBack = [...state.commits.values()].filter((commit) => !kept.some((each) => each.commit === commit))
  const isOnBranch = (commit: string) => isAncestorCommit(started.root, commit, tip ?? '')
  const [holdsLast, ...holdsTakenBack] = await Promise.all([last, ...takenBack].map(isOnBranch))
  if (!tip || !holdsLast || holdsTakenBack.includes(true))
    throw refuse(
      `The branch ${branch} no longer holds just the accepted work. Run \`tieoff resume\` to bring it up to date.`,
    )
  const ungraded = Number(await git(['rev-list', '--count', `${last}..${tip}`], { cwd: started.root }))
  return { local: branch, tip, ungraded }
}

/** The branch that is checked out, if the run began on it. */
async function findStartingBranch({ state: { started } }: ReportModel, own: string): Promise<string | undefined> {
  const current = await askGit(['symbolic-ref', '--quiet', '--short', 'HEAD'], { cwd: started.root })
  const beganOnIt =
    current !== own && started.start.head && (await isAncestorCommit(started.root, started.start.head, 'HEAD'))
  return beganOnIt ? current : undefined
}
