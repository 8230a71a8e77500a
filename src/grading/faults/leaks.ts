import { existsSync } from 'node:fs'
import {
  askGit,
  blobOf,
  changedPaths,
  createSecretMask,
  type FileEntry,
  type Files,
  isSecretCommitted,
  recallSecrets,
  spellingsOf,
  type TreeId,
} from '../../store/index.js'
import type { GradeRequest, GradingContext } from '../context.js'

/** A file that has gained secrets, in its name or its content. */
export interface Leak {
  path: string
  secrets: string[]
}

/** As much of a grading context as it takes to find leaks. `gc` has no more. */
type LeakContext = Pick<GradingContext, 'start' | 'secrets'> & {
  runtime: Pick<GradingContext['runtime'], 'store'> & Partial<GradingContext['runtime']>
}
type LeakRequest = Pick<GradeRequest, 'base' | 'journalFolder'>

// A larger file is not made into one string, so only the secrets that this process knows are found in it.
const largestText = 64 * 2 ** 20

/** A tree with `[secret]` in place of each secret that it has gained since `base`, fit for the user's repository. */
export async function maskLeaks(context: LeakContext, request: LeakRequest, tree: TreeId): Promise<TreeId> {
  const { store } = context.runtime
  const files = new Map(await store.files(tree))
  for (const { path, secrets } of await findLeaks(context, request, files)) {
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

/** The files into which a step has put a known secret. */
export async function findLeaks(context: LeakContext, request: LeakRequest, snapshot: Files): Promise<Leak[]> {
  const { base, journalFolder } = request
  const { secrets: known, runtime } = context
  if (!known) return []
  // A resume may come from a shell that lacks a variable which the agent has already copied.
  const recall = recallSecrets(journalFolder ? [journalFolder] : [])
  const before = await runtime.store.files(base)
  const findSecrets = async (path: string, entry: FileEntry | undefined) => {
    if (!entry) return []
    const bytes = Buffer.concat([Buffer.from(`${path}\0`), await runtime.store.read(entry)])
    const found = known.filter((secret) => spellingsOf(secret).some((spelling) => bytes.includes(spelling)))
    return [...new Set([...found, ...recall(bytes.toString('utf8', 0, largestText))])]
  }
  const leaks: Leak[] = []
  for (const path of changedPaths(before, snapshot)) {
    const now = await findSecrets(path, snapshot.get(path))
    const old = now.length > 0 ? await findSecrets(path, before.get(path)) : []
    const secrets: string[] = []
    for (const secret of now) if (!old.includes(secret) && !(await wasTracked(context, secret))) secrets.push(secret)
    if (secrets.length > 0) leaks.push({ path, secrets })
  }
  return leaks
}

/** What the project had committed before the run is no secret from its repository. */
async function wasTracked({ runtime: { store, setupConfig }, start }: LeakContext, secret: string): Promise<boolean> {
  // git grep would take each line for a pattern of its own.
  if (secret.includes('\n')) return false
  const places = [start.tree, ...Object.values(start.committed).map(blobOf)]
  const found = await askGit(['grep', '-l', '-F', '-f', '-', ...places], store.options({ input: secret }))
  if (!found || !setupConfig || !existsSync(setupConfig.root)) return Boolean(found)
  // The start tree has uncommitted files too.
  return start.head !== undefined && isSecretCommitted(setupConfig.root, start.head, secret)
}
