import { existsSync, mkdirSync, renameSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { agentCachesFolder, outputOf, runProcess } from '../../sandbox/index.js'
import type { PlannedAttempt } from '../../store/index.js'
import {
  CannotRunError,
  emptyFolder,
  hashOf,
  listFolder,
  readJson,
  removePath,
  safeName,
  writeJson,
} from '../../support/index.js'

/**
 * Holds an attempt's workspace and its agent's homes. Conversations and installed dependencies name the workspace by its
 * path, so the attempts of a fork group use the same folder one after another. Each finds only its own files there.
 */
export class AttemptWorkdir {
  readonly folder: string
  /** A copy of the folder from the lead's first failure, which forks start from. */
  readonly #forkCopy: string

  constructor(
    private readonly work: string,
    private readonly attempt: PlannedAttempt,
  ) {
    const group = hashOf(attempt.forks ?? attempt.id).slice(0, 12)
    this.folder = join(work, 'desks', group)
    this.#forkCopy = join(work, 'forks', group)
  }

  /** Moves any other attempt's files aside, and brings in those that this one left last time, or the fork copy if it is new. */
  async acquire(isNew: boolean): Promise<void> {
    const owner = readJson(join(this.folder, 'holder.json'), z.string())
    if (owner === this.attempt.id && !isNew) return
    if (owner && owner !== this.attempt.id) move(this.folder, this.#parkingFolder(owner))
    emptyFolder(this.folder)
    if (isNew && !this.attempt.forks) removePath(this.#forkCopy)
    if (!isNew && existsSync(this.#parkingFolder(this.attempt.id)))
      move(this.#parkingFolder(this.attempt.id), this.folder)
    else if (isNew && this.hasForkCopy) await copy(`${this.#forkCopy}/.`, this.folder)
    writeJson(join(this.folder, 'holder.json'), this.attempt.id)
  }

  get hasForkCopy(): boolean {
    return existsSync(this.#forkCopy)
  }

  /** Keeps one conversation for the forks to go on with, and the workspace if some are waiting. */
  async saveForkCopy(conversation: string, withWorkspace: boolean): Promise<void> {
    const draft = emptyFolder(`${this.#forkCopy}.new`)
    const names = [join('conversations', conversation), ...(withWorkspace ? ['workspace'] : [])]
    for (const name of names.filter((each) => existsSync(join(this.folder, each))))
      await copy(join(this.folder, name), join(draft, name))
    renameSync(draft, this.#forkCopy)
  }

  clear(): void {
    removePath(this.folder)
  }

  /** The conversation stays, for arms that are added later. They install a workspace and fill the caches anew. */
  trimForkCopy(): void {
    removePath(join(this.#forkCopy, 'workspace'))
    const conversations = join(this.#forkCopy, 'conversations')
    for (const name of listFolder(conversations)) removePath(agentCachesFolder(join(conversations, name, 'home')))
  }

  #parkingFolder(id: string): string {
    return join(this.work, 'parked', safeName(id))
  }
}

function move(from: string, to: string): void {
  removePath(to)
  mkdirSync(dirname(to), { recursive: true })
  renameSync(from, to)
}

/** `cp` keeps the marks by which a layer records deletions, and follows no link. A layer's own folders start unreadable. */
async function copy(from: string, to: string): Promise<void> {
  mkdirSync(dirname(to), { recursive: true })
  const argv = ['/bin/sh', '-c', 'chmod -R u+rX "$1"; cp -a "$1" "$2"', 'sh', from, to]
  const exit = await runProcess({ argv, cwd: '/', env: { PATH: '/usr/bin:/bin' } })
  if (exit.code !== 0) throw new CannotRunError(`Could not copy the agent's files for a fork. ${outputOf(exit)}`)
}
