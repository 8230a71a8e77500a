import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { type Files, type Lock, projectFolder, tryLock } from '../../store/index.js'
import { emptyFolder } from '../../support/index.js'
import type { Runtime } from '../runtime.js'
import type { Services } from '../services/services.js'
import type { InstallFailure } from './install.js'
import { Installation } from './installation.js'

// Enough for the last accepted tree and a snapshot that changes the dependencies, with one to spare.
const kept = 3

export type CheckoutResult = { kind: 'ready'; installation: Installation } | { kind: 'failed'; failure: InstallFailure }

/** The grader's checkouts. They last from run to run, and one process has them at a time. */
export class Installations {
  /** What `setup` downloaded, and what runners compiled. */
  readonly downloads: string
  readonly compiled: string
  /** What is loaded into checks to watch them. They cannot write here. */
  readonly guard: string
  /** Where services keep their data. */
  readonly data: string
  /** The services that run from a checkout. Only one tree's run at a time. */
  services: Services | undefined
  /** How often a tree has been laid. */
  generation = 0
  readonly #home: string
  readonly #lock: Lock
  /** The most recently used comes first. */
  #all: Installation[]

  constructor(host: Runtime) {
    ;[this.#home, this.#lock] = firstFree(projectFolder(host.setupConfig.root))
    this.downloads = join(this.#home, 'downloads')
    this.compiled = join(this.#home, 'compiled')
    this.data = join(this.#home, 'services')
    this.guard = join(this.#home, 'guard')
    for (const folder of [this.compiled, this.guard]) mkdirSync(folder, { recursive: true })
    this.#all = Array.from({ length: kept }, (_, index) => new Installation(host, join(this.#home, String(index))))
  }

  /** Lays `files` out with the dependencies of `source`, which is the same tree without sealed files. */
  async checkOut(source: Files, files: Files, { fresh = false } = {}): Promise<CheckoutResult> {
    await this.services?.stop()
    this.generation++
    const serving = this.#all.find((installation) => installation.serves(source))
    const installation = serving ?? this.#all.find(({ isEmpty }) => isEmpty) ?? (this.#all.at(-1) as Installation)
    this.#all = [installation, ...this.#all.filter((other) => other !== installation)]
    if (serving && !fresh && (await serving.checkOut(files))) return { kind: 'ready', installation }
    const failure = await installation.reinstall(source, this.downloads)
    if (failure) return { kind: 'failed', failure }
    await installation.checkOut(files)
    return { kind: 'ready', installation }
  }

  /** Spares the next `lay` its pass over the last checkout. Only for a time when nothing can write there. */
  prescan(): void {
    // No stage may go on with the tree that it has laid.
    this.generation++
    try {
      this.#all[0]?.prescan()
    } catch {
      // The next `lay` meets the same trouble, and has somebody to tell.
    }
  }

  /** An empty folder for one run of a runner. */
  scratch(): string {
    return emptyFolder(join(this.#home, 'scratch'))
  }

  close(): void {
    this.services?.abandon()
    for (const installation of this.#all) installation.close()
    this.#lock.release()
  }
}

function firstFree(project: string): [string, Lock] {
  for (let number = 0; ; number++) {
    const home = join(project, 'graders', String(number))
    const lock = tryLock(home)
    if (lock) return [home, lock]
  }
}
