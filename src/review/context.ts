import { existsSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { type ReportModel, readReportModel } from '../report/index.js'
import { journalPath } from '../run/index.js'
import { isLocked, projectFolder } from '../store/index.js'
import { CannotRunError, listFolder, tryOrUndefined } from '../support/index.js'
import type { ReviewTarget } from './target.js'

/** Folders of a run whose files the page shows. */
const watchedFolders = ['decisions', 'jobs']

/** What the routes of one server share. It takes no lock and writes nothing. */
export class ReviewContext {
  readonly root: string
  readonly folder?: string
  private plan?: string
  private notices = 0
  private readonly cleanUps: (() => unknown)[] = []

  constructor({ root, folder, plan }: ReviewTarget) {
    this.root = root
    this.folder = folder
    this.plan = plan
  }

  get planPath(): string | undefined {
    return this.plan
  }

  /** The run as it stands. It is read again only once something has changed. */
  readonly model = this.cached((): ReportModel => {
    const { folder } = this
    if (!folder) throw new CannotRunError('There is no run yet. Start one with `tieoff run`.')
    if (!existsSync(folder)) throw new CannotRunError(`Run ${basename(folder)} has been removed.`)
    if (!existsSync(journalPath(folder)) && isLocked(folder))
      throw new CannotRunError('The run is starting. It will appear here in a moment.')
    const model = readReportModel(folder)
    this.plan = model.state.started.plan
    return model
  })

  /** Differs whenever the page would. It costs a few calls of `stat`, however long the run is. */
  version(): string {
    const project = this.folder ? dirname(dirname(this.folder)) : projectFolder(this.root)
    const examinations = entriesOf(join(project, 'examinations'))
    const { folder } = this
    const ofRun = folder
      ? [journalPath(folder), ...watchedFolders.flatMap((name) => entriesOf(join(folder, name)))]
      : []
    const paths = [...ofRun, ...examinations, ...(this.plan ? [this.plan] : [])]
    const runs = listFolder(join(project, 'runs'))
    return [this.notices, folder && isLocked(folder), ...runs, ...paths.map(stampOf)].join()
  }

  /** Tells the open pages of a change that left no trace in the watched files. */
  notify(): void {
    this.notices++
  }

  /** Remembers what `compute` gives, until something changes. */
  cached<T>(compute: () => T): () => T {
    let last: { version: string; value: T } | undefined
    return () => {
      const version = this.version()
      if (last?.version !== version) last = { version, value: compute() }
      return last.value
    }
  }

  /** Has `cleanUp` called when the server ends. */
  onClose(cleanUp: () => unknown): void {
    this.cleanUps.push(cleanUp)
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.cleanUps.splice(0).map(async (cleanUp) => cleanUp()))
  }
}

const entriesOf = (folder: string) => listFolder(folder).map((name) => join(folder, name))

function stampOf(path: string): string {
  const stats = tryOrUndefined(() => statSync(path))
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : ''
}
