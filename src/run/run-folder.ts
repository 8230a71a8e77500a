import { randomBytes } from 'node:crypto'
import { existsSync, mkdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { type AttemptState, fold } from '../engine/index.js'
import {
  findRoot,
  folderNameOf,
  GitWorkTree,
  type HistorySource,
  hasSecretName,
  isLocked,
  Journal,
  type JournalEvent,
  projectFolder,
  type SecretMask,
  type Store,
  stateFolder,
  tryLock,
} from '../store/index.js'
import { CannotRunError, InputError, listFolder, safeName } from '../support/index.js'

/** A run as it stands on disk. */
export interface Run {
  folder: string
  state: AttemptState
  /** Whether a process is working on it. */
  isLive: boolean
}

export const journalPath = (folder: string) => join(folder, 'journal.jsonl')
export const intentPath = (folder: string) => join(folder, 'intent.json')
export const storePath = (folder: string) => join(folder, 'store')

/** Makes the folder of a new run. Ids sort by the time at which they were made. */
export function createRunFolder(root: string): { id: string; folder: string } {
  const now = new Date()
  const stamp = now.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-')
  const id = `${stamp}-${now.getMilliseconds().toString(16).padStart(3, '0')}${randomBytes(1).toString('hex')}`
  const folder = join(projectFolder(root), 'runs', id)
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  return { id, folder }
}

/** The folders of a project's runs, oldest first. `withUnbegun` adds those that have no journal yet. */
export function listRuns(project: string, { withUnbegun = false } = {}): string[] {
  const ids = listFolder(join(project, 'runs')).sort()
  const isRun = (folder: string) => existsSync(journalPath(folder)) || (withUnbegun && existsSync(intentPath(folder)))
  return ids.map((id) => join(project, 'runs', id)).filter(isRun)
}

export function listProjects(): string[] {
  const projects = join(stateFolder(), 'projects')
  return listFolder(projects).map((name) => join(projects, name))
}

/** The folder of the run with this id, or of the latest in the repository around `cwd`. */
export async function findRun(cwd: string, id?: string): Promise<string> {
  if (id !== undefined) {
    const found = listProjects()
      .flatMap((project) => listRuns(project))
      .find((folder) => folder.endsWith(`/${id}`))
    if (!found) throw new InputError(`There is no run ${id}. Leave the id out for the latest run of this repository.`)
    return found
  }
  const root = await findRoot(cwd)
  const latest = listRuns(projectFolder(root), { withUnbegun: true }).at(-1)
  if (!latest) throw new InputError(`There is no run in ${root} yet. Start one with \`tieoff run\`.`)
  return latest
}

export function readRun(folder: string): Run {
  const isLive = isLocked(folder)
  return { folder, state: fold(openJournal(folder).events), isLive }
}

export function openJournal(folder: string): Journal {
  if (existsSync(journalPath(folder))) return new Journal(journalPath(folder))
  throw new CannotRunError('The latest run has not begun yet. If it was killed, run `tieoff resume`.')
}

/** Writes a journal's first events whole or not at all, so that a journal which exists can always be resumed. */
export function createJournal(
  folder: string,
  events: JournalEvent[],
  mask: SecretMask,
  parent?: Journal['parent'],
): Journal {
  const draft = Journal.create(`${journalPath(folder)}.draft`, parent)
  draft.mask = mask
  for (const event of events) draft.append(event, draft.events.length)
  renameSync(draft.path, journalPath(folder))
  return Object.assign(new Journal(journalPath(folder)), { mask })
}

export const busyMessage = 'Another tieoff process is working on this run. Wait for it to end, or stop it with Ctrl-C.'

export function lockRun(folder: string): Disposable {
  const lock = tryLock(folder)
  if (!lock) throw new CannotRunError(busyMessage)
  return lock
}

/** The files of the agent's workspace. With `project`, its repository shows the project's own commits. */
export function createWorkTree(
  folder: string,
  store: Store,
  state: AttemptState,
  project?: HistorySource,
): GitWorkTree {
  const { started, launch, everCopied } = state
  // The user may have ignored or removed a secret file since, while the workspace still has its copy.
  const copies = [...new Set([...launch.copies, ...[...everCopied].filter(hasSecretName)])]
  const { ignores, tree: start } = started.start
  const rules = { name: folderNameOf(started.root), ignores, start, copies, project }
  return new GitWorkTree(store, join(folder, 'workspace'), rules)
}

/** The checkout of one step that `tieoff open` gives a person. */
export function createOpenedWorkTree(folder: string, workTree: GitWorkTree, step: string): GitWorkTree {
  return workTree.fork(join(folder, 'opened', safeName(step)), { keepsHistory: true })
}
