import { join } from 'node:path'
import { readOrEmpty } from '../../support/index.js'
import { askGit, git, splitNul } from '../git/git.js'
import { largestObject } from '../git/loose-objects.js'
import { spellingsOf } from './secrets.js'

/** Whether a commit of the user's repository holds a secret already, so that committing it again reveals nothing. */
export async function isSecretCommitted(root: string, commit: string, secret: string): Promise<boolean> {
  // git grep would take each line for a pattern of its own.
  if (secret.includes('\n')) return false
  return Boolean(await askGit(['grep', '-l', '-F', '-f', '-', commit, '--'], { cwd: root, input: secret }))
}

/** Those of the checkout's edited and `untracked` files that would bring one of `secrets` into the repository. */
export async function findUncommittedWithSecrets(
  root: string,
  untracked: string[],
  secrets: string[],
): Promise<string[]> {
  if (secrets.length === 0) return []
  const status = ['status', '--porcelain', '-z', '--untracked-files=no', '--no-renames', '--ignore-submodules']
  const edited = splitNul(await git(status, { cwd: root })).map((record) => record.slice(3))
  const found: string[] = []
  for (const path of [...edited, ...untracked]) {
    // What cannot be read cannot be committed either.
    const bytes = readOrEmpty(join(root, path), { mostBytes: 16 * largestObject, followsLink: false })
    for (const secret of secrets.filter((each) => spellingsOf(each).some((spelling) => bytes.includes(spelling))))
      if (!found.includes(path) && !(await isSecretCommitted(root, 'HEAD', secret))) found.push(path)
  }
  return found
}
