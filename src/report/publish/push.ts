import { git, resolveCommit } from '../../store/index.js'
import { CannotRunError, safeName } from '../../support/index.js'
import { runAsUser } from './run-as-user.js'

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
export async function push(
  { root, run, remote, branch }: PushTarget,
  commit: string,
  tip: string | undefined,
): Promise<void> {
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
