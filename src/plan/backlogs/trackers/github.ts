import { z } from 'zod'
import { CannotRunError, InputError, inputLimits, jsonAs, oneLine, runAsUser } from '../../../support/index.js'
import type { Backlog } from '../backlog.js'
import { withoutComments } from './html-comments.js'
import { recordsOfJson } from './json-records.js'
import { backlogOfList } from './to-backlog.js'

// Only fields that gh 2.4 has.
const issue = z.object({
  number: z.number(),
  title: z.string(),
  body: z.string().nullish(),
  state: z.string(),
  createdAt: z.iso.datetime({ offset: true }),
})
type GitHubIssue = z.infer<typeof issue>

/** GitHub gives no more results than this for one search. */
const searchLimit = 1000

/** The open issues of the repository at `root`, or those that a search finds. */
export function readGitHubIssues(query: string, root: string): Backlog {
  const issues = query.trim() ? searchIssues(query, root) : listOpenIssues(root)
  if (issues.length === 0)
    throw new InputError(query.trim() ? `No open issue matches "${query}".` : 'This repository has no open issue.')
  if (issues.length > inputLimits.steps)
    throw new InputError(
      `There are more than ${inputLimits.steps} issues, which is all that a plan can have. Choose some, as in \`tieoff init --github label:ready\`.`,
    )
  // Whoever chose an issue on GitHub did not see its comments in HTML, so no agent gets them.
  const visible = issues.map((each) => ({ ...each, body: withoutComments(each.body ?? '') }))
  const backlog = backlogOfList(recordsOfJson(visible), 'GitHub issues')
  dropClosedBlockers(backlog, () => (query.trim() ? listOpenIssues(root) : issues))
  return { ...backlog, title: 'GitHub issues' }
}

/** A closed issue blocks nothing. An open one that a search left out is still worth a warning. */
function dropClosedBlockers({ tasks }: Backlog, listOpen: () => GitHubIssue[]): void {
  // A link to a listed issue has lost its "#" by now.
  const isUnlisted = (name: string) => /^#\d+$/.test(name)
  const blocked = tasks.filter(({ needs }) => needs?.some(isUnlisted))
  const open = new Set((blocked.length > 0 ? listOpen() : []).map(({ number }) => `#${number}`))
  if (open.size > inputLimits.steps) return
  for (const task of blocked) {
    const needs = task.needs?.filter((name) => !isUnlisted(name) || open.has(name))
    task.needs = needs?.length ? needs : undefined
  }
}

const listOpenIssues = (root: string) => listIssues(['--limit', `${inputLimits.steps + 1}`], root)

/** Each search goes on from the date at which the one before was cut off. */
function searchIssues(query: string, root: string): GitHubIssue[] {
  const search = `${query.replace(/(^|\s)sort:\S+/g, '').trim()} sort:created-asc`
  const found = new Map<number, GitHubIssue>()
  for (let since = ''; found.size <= inputLimits.steps; ) {
    const before = found.size
    const page = listIssues(['--limit', `${searchLimit}`, `--search=${search}${since}`], root)
    for (const each of page) found.set(each.number, each)
    if (page.length < searchLimit) break
    if (found.size === before || /\bcreated:/.test(query))
      throw new InputError(
        `"${query}" matches more than the ${searchLimit} issues that GitHub's search gives. Narrow it.`,
      )
    since = ` created:>=${page.at(-1)?.createdAt}`
  }
  return [...found.values()]
}

function listIssues(flags: string[], root: string): GitHubIssue[] {
  const fields = Object.keys(issue.shape).join(',')
  const { isOk, stdout, stderr } = runAsUser('gh', ['issue', 'list', '--json', fields, ...flags], root)
  if (!isOk) throw new CannotRunError(`gh could not list the issues. ${adviceFor(stderr)}It said: ${oneLine(stderr)}`)
  const issues = jsonAs(stdout, z.array(issue))
  if (!issues)
    throw new CannotRunError('gh did not print a list of issues. See what `gh issue list --json number` does.')
  return issues
}

function adviceFor(stderr: string): string {
  if (/git remotes|default (remote )?repository/i.test(stderr))
    return 'Add a remote on GitHub, or name the repository in GH_REPO, as OWNER/NAME. '
  if (/gh auth login|GH_TOKEN|HTTP 401/.test(stderr)) return 'Log in with `gh auth login`, and try again. '
  return /unknown flag/.test(stderr) ? 'Install gh 2.4 or later. ' : ''
}
