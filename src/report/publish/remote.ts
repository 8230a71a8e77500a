// What `tieoff pr` does on the remote, through the user's own git and gh.

import { z } from 'zod'
import { git, resolveCommit } from '../../store/index.js'
import { CannotRunError, jsonAs, runAsUser, safeName } from '../../support/index.js'

export interface PushTarget {
  root: string
  run: string
  remote: string
  branch: string
}

/** The commit at the tip of each branch of a remote, and which of them is its default. */
export function listRemoteBranches({ root, remote }: PushTarget): { tips: Map<string, string>; main?: string } {
  const args = ['ls-remote', '--symref', '--', remote, 'HEAD', 'refs/heads/*']
  const { isOk, stdout, stderr } = runAsUser('git', args, root)
  if (!isOk) throw new CannotRunError(`git cannot reach the remote ${remote}:\n${stderr}`)
  const listed = [...stdout.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)]
  return {
    tips: new Map(listed.map(([, commit = '', name = '']) => [name, commit])),
    main: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(stdout)?.[1],
  }
}

/** Pushes a commit. It replaces what this run last pushed there, and never anything that someone has added since. */
export async function push(target: PushTarget, commit: string, tip: string | undefined): Promise<void> {
  const { root, run, remote, branch } = target
  const record = `refs/tieoff/${run}/pushed-${safeName(`${remote}/${branch}`)}`
  const isOurs = tip !== undefined && tip === (await resolveCommit(root, record))
  const lease = isOurs ? [`--force-with-lease=refs/heads/${branch}:${tip}`] : []
  const args = ['push', '--porcelain', '--no-follow-tags', ...lease, '--', remote, `${commit}:refs/heads/${branch}`]
  const { isOk, stdout, stderr } = runAsUser('git', args, root)
  if (!isOk && /\[rejected\]/.test(stdout))
    throw new CannotRunError(
      `${branch} on ${remote} has commits that this run did not push, so it was left alone. Merge them into the run's branch, or give another name with --branch.`,
    )
  if (!isOk)
    throw new CannotRunError(`git could not push ${branch} to ${remote}:\n${[stderr, stdout].join('\n').trim()}`)
  await git(['update-ref', record, commit], { cwd: root })
}

const pullRequestList = z.array(
  z.object({
    url: z.string(),
    body: z.string().default(''),
    headRepositoryOwner: z.object({ login: z.string() }).nullish(),
  }),
)

type PullRequest = z.infer<typeof pullRequestList>[number]

const [opening, closing] = ['<!-- tieoff -->', '<!-- /tieoff -->']

/** Pull requests, through the user's `gh`. `owner` is whose repository holds the branch, where that is known. */
export class GitHub {
  constructor(private readonly place: { root: string; branch: string; owner?: string; repo?: string }) {}

  /** The open pull request of the branch. Someone else's fork may have a branch of the same name. */
  find(): PullRequest | undefined {
    const { branch, owner } = this.place
    const printed = this.#pr(['list', '--head', branch, '--state', 'open', '--json', 'url,body,headRepositoryOwner'])
    const found = jsonAs(printed, pullRequestList) ?? []
    const isOurs = (login = owner) => !owner || login?.toLowerCase() === owner.toLowerCase()
    return found.find(({ headRepositoryOwner }) => isOurs(headRepositoryOwner?.login))
  }

  create(report: string, { title, base, draft }: { title: string; base?: string; draft?: boolean }): string {
    const { branch, owner, repo } = this.place
    const head = repo && owner ? `${owner}:${branch}` : branch
    const more = [...(base ? ['--base', base] : []), ...(draft ? ['--draft'] : [])]
    const args = ['create', '--head', head, '--title', title, '--body-file', '-', ...more]
    const printed = this.#pr(args, withReport('', report))
    return printed.split('\n').at(-1) ?? ''
  }

  update({ url, body }: PullRequest, report: string, { title, base }: { title?: string; base?: string }): void {
    const [, host, repo, number] = /^https?:\/\/([^/]+)\/([^/]+\/[^/]+)\/pull\/(\d+)$/.exec(url) ?? []
    if (!host) throw new CannotRunError(`gh gave ${url} as the pull request's address, which tieoff cannot read.`)
    // Before gh 2.82.1, `gh pr edit` asks for classic projects, which GitHub now refuses.
    const args = ['api', `repos/${repo}/pulls/${number}`, '--hostname', host, '--method', 'PATCH', '--input', '-']
    const changes = { body: withReport(body, report), title: title || undefined, base: base || undefined }
    this.#gh([...args, '--header', 'Content-Type: application/json'], JSON.stringify(changes))
  }

  #pr(args: string[], input?: string): string {
    const { repo } = this.place
    return this.#gh(['pr', ...args, ...(repo ? ['--repo', repo] : [])], input)
  }

  #gh(args: string[], input?: string): string {
    const { isOk, stdout, stderr } = runAsUser('gh', args, this.place.root, input)
    if (!isOk)
      throw new CannotRunError(
        `\`gh ${args[0]} ${args[1]}\` failed. Mend that, and run \`tieoff pr\` again.\n${stderr}`,
      )
    return stdout
  }
}

/** What people wrote around the report stays. */
function withReport(body: string, report: string): string {
  const block = `${opening}\n${report}\n${closing}`
  const [start, end] = [body.indexOf(opening), body.lastIndexOf(closing)]
  if (start === -1 || end < start) return [body.trimEnd(), block].filter(Boolean).join('\n\n')
  return body.slice(0, start) + block + body.slice(end + closing.length)
}
