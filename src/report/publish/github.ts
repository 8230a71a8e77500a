import { z } from 'zod'
import { CannotRunError, jsonAs } from '../../support/index.js'
import { runAsUser } from './run-as-user.js'

const listed = z.array(
  z.object({
    url: z.string(),
    body: z.string().default(''),
    headRepositoryOwner: z.object({ login: z.string() }).nullish(),
  }),
)

export type PullRequest = z.infer<typeof listed>[number]

const [opening, closing] = ['<!-- tieoff -->', '<!-- /tieoff -->']

/** Pull requests, through the user's `gh`. `owner` is whose repository holds the branch, where that is known. */
export class GitHub {
  constructor(private readonly place: { root: string; branch: string; owner?: string; repo?: string }) {}

  /** The open pull request of the branch. Someone else's fork may have a branch of the same name. */
  find(): PullRequest | undefined {
    const { branch, owner } = this.place
    const printed = this.#gh(['list', '--head', branch, '--state', 'open', '--json', 'url,body,headRepositoryOwner'])
    const found = jsonAs(printed, listed) ?? []
    const isOurs = (login = owner) => !owner || login?.toLowerCase() === owner.toLowerCase()
    return found.find(({ headRepositoryOwner }) => isOurs(headRepositoryOwner?.login))
  }

  create(report: string, { title, base, draft }: { title: string; base?: string; draft?: boolean }): string {
    const { branch, owner, repo } = this.place
    const head = repo && owner ? `${owner}:${branch}` : branch
    const more = [...(base ? ['--base', base] : []), ...(draft ? ['--draft'] : [])]
    const printed = this.#gh(
      ['create', '--head', head, '--title', title, '--body-file', '-', ...more],
      withReport('', report),
    )
    return printed.split('\n').at(-1) ?? ''
  }

  update({ url, body }: PullRequest, report: string, { title, base }: { title?: string; base?: string }): void {
    const more = [...(title ? ['--title', title] : []), ...(base ? ['--base', base] : [])]
    this.#gh(['edit', url, '--body-file', '-', ...more], withReport(body, report))
  }

  #gh(args: string[], input?: string): string {
    const { root, repo } = this.place
    const { isOk, stdout, stderr } = runAsUser('gh', ['pr', ...args, ...(repo ? ['--repo', repo] : [])], root, input)
    if (!isOk)
      throw new CannotRunError(`\`gh pr ${args[0]}\` failed. Mend that, and run \`tieoff pr\` again.\n${stderr}`)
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
