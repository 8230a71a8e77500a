import { existsSync } from 'node:fs'
import {
  askGit,
  blobOf,
  changedPaths,
  createSecretMask,
  type Failure,
  type FileEntry,
  type Files,
  isSecretCommitted,
  recallSecrets,
  spellingsOf,
  type TreeId,
} from '../../store/index.js'
import type { GradeRequest, GradingContext } from '../context.js'

/** A file that has gained secrets, in its name or its content. */
interface Leak {
  path: string
  secrets: string[]
}

/** As much of a grader as it takes to find leaks. `gc` has no more. */
type Guard = Pick<GradingContext, 'start' | 'secrets'> & {
  runtime: Pick<GradingContext['runtime'], 'store'> & Partial<GradingContext['runtime']>
}
type Change = Pick<GradeRequest, 'base' | 'journalFolder'>

// A larger file is not made into one string, so only the secrets that this process knows are found in it.
const largestText = 64 * 2 ** 20

/** A failure for each file into which the step has put a known secret. */
export async function findLeaks(grader: GradingContext, assignment: GradeRequest, snapshot: Files): Promise<Failure[]> {
  return (await leaksIn(grader, assignment, snapshot)).map(({ path, secrets }) => ({
    test: createSecretMask(secrets)(path),
    step: assignment.step.id,
    message:
      'holds the real value of a key, token or password, which must not be committed. Read it from the environment, or write a placeholder.',
  }))
}

/** A tree with `[secret]` in place of each secret that it has gained since `base`, fit for the user's repository. */
export async function maskLeaks(grader: Guard, change: Change, tree: TreeId): Promise<TreeId> {
  const { store } = grader.runtime
  const files = new Map(await store.files(tree))
  for (const { path, secrets } of await leaksIn(grader, change, files)) {
    const entry = files.get(path) as FileEntry
    // Latin-1 keeps every other byte as it is.
    const content = secrets
      .flatMap(spellingsOf)
      .sort((a, b) => b.length - a.length)
      .reduce(
        (text, secret) => text.replaceAll(Buffer.from(secret).toString('latin1'), '[secret]'),
        (await store.read(entry)).toString('latin1'),
      )
    files.delete(path)
    files.set(createSecretMask(secrets)(path), await store.add(Buffer.from(content, 'latin1'), entry.split(' ')[0]))
  }
  return store.write(files)
}

async function leaksIn(grader: Guard, { base, journalFolder: folder }: Change, snapshot: Files): Promise<Leak[]> {
  const { secrets: known, runtime: host } = grader
  if (!known) return []
  // A resume may come from a shell that lacks a variable which the agent has already copied.
  const recall = recallSecrets(folder ? [folder] : [])
  const before = await host.store.files(base)
  const secretsOf = async (path: string, entry: FileEntry | undefined) => {
    if (!entry) return []
    const bytes = Buffer.concat([Buffer.from(`${path}\0`), await host.store.read(entry)])
    const found = known.filter((secret) => spellingsOf(secret).some((spelling) => bytes.includes(spelling)))
    return [...new Set([...found, ...recall(bytes.toString('utf8', 0, largestText))])]
  }
  const leaks: Leak[] = []
  for (const path of changedPaths(before, snapshot)) {
    const now = await secretsOf(path, snapshot.get(path))
    const old = now.length > 0 ? await secretsOf(path, before.get(path)) : []
    const secrets: string[] = []
    for (const secret of now) if (!old.includes(secret) && !(await wasTracked(grader, secret))) secrets.push(secret)
    if (secrets.length > 0) leaks.push({ path, secrets })
  }
  return leaks
}

/** What the project had committed before the run is no secret from its repository. */
async function wasTracked({ runtime: { store, setupConfig: recipe }, start }: Guard, secret: string): Promise<boolean> {
  // git grep would take each line for a pattern of its own.
  if (secret.includes('\n')) return false
  const places = [start.tree, ...Object.values(start.committed).map(blobOf)]
  const found = await askGit(['grep', '-l', '-F', '-f', '-', ...places], store.options({ input: secret }))
  if (!found || !recipe || !existsSync(recipe.root)) return Boolean(found)
  // The start tree has uncommitted files too.
  return start.head !== undefined && isSecretCommitted(recipe.root, start.head, secret)
}
