import { existsSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { type ReportModel, readReportModel } from '../report/index.js'
import { journalPath, listRuns } from '../run/index.js'
import { isLocked, projectFolder } from '../store/index.js'
import { CannotRunError, listFolder, rememberLast, tryOrUndefined } from '../support/index.js'
import { ReviewActions } from './actions/index.js'
import type { ReviewTarget } from './target.js'

/** What the routes of one server share. Only an action takes the run's lock, and only while it lasts. */
export class ReviewContext {
  readonly root: string
  readonly folder?: string
  /** The folder of the repository's runs and examinations. */
  readonly project: string
  readonly actions: ReviewActions
  private plan?: string
  private notices = 0

  constructor({ root, folder, plan }: ReviewTarget) {
    this.root = root
    this.folder = folder
    this.plan = plan
    this.project = folder ? dirname(dirname(folder)) : projectFolder(root)
    this.actions = new ReviewActions({ root, folder, plan }, () => this.notices++)
  }

  get isLive(): boolean {
    return this.folder !== undefined && isLocked(this.folder)
  }

  /** Where comments and drafts are kept. */
  get notesFolder(): string {
    if (this.folder) refuseIfRemoved(this.folder)
    return this.folder ?? this.project
  }

  /** The run as it stands. It is read again only once something has changed. */
  readonly model = this.cached((): ReportModel => {
    const { folder } = this
    if (!folder) throw new CannotRunError('There is no run yet. Start one with `tieoff run`.')
    refuseIfRemoved(folder)
    if (!existsSync(journalPath(folder)) && isLocked(folder))
      throw new CannotRunError('The run is starting. It will appear here in a moment.')
    const model = readReportModel(folder)
    this.plan = model.state.started.plan
    return model
  })

  /** Differs whenever the page would. It costs a few calls of `stat`, however long the run is. */
  version(): string {
    const { folder, project } = this
    const ofRun = folder ? [journalPath(folder), ...entriesOf(join(folder, 'decisions'))] : []
    const runs = listRuns(project, { withUnbegun: true })
    return [this.planVersion(), this.isLive, ...runs, ...ofRun.map(stampOf)].join()
  }

  /** The part of `version` that the run's own events leave alone. */
  planVersion(): string {
    const examinations = entriesOf(join(this.project, 'examinations'))
    // A commit or a change of branch alters what there is to take.
    const ofCheckout = ['HEAD', 'logs/HEAD'].map((name) => join(this.root, '.git', name))
    return [this.notices, ...[...ofCheckout, ...examinations, ...(this.plan ? [this.plan] : [])].map(stampOf)].join()
  }

  /** Remembers what `compute` gives, until something changes. */
  cached<T>(compute: () => T): () => T {
    return rememberLast(compute, () => this.version())
  }
}

function refuseIfRemoved(folder: string): void {
  if (!existsSync(folder)) throw new CannotRunError(`Run ${basename(folder)} has been removed.`)
}

const entriesOf = (folder: string) => listFolder(folder).map((name) => join(folder, name))

function stampOf(path: string): string {
  const stats = tryOrUndefined(() => statSync(path))
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : ''
}
