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
  /** Scripts that are loaded into checks to detect tampering. They cannot write here. */
  readonly guard: string
  /** Where services keep their data. */
  readonly data: string
  /** The services that run from a checkout. Only one tree's run at a time. */
  services: Services | undefined
  /** Grows whenever a checkout may have changed, so that its user can tell that it must check out again. */
  generation = 0
  readonly #home: string
  readonly #lock: Lock
  /** The most recently used comes first. */
  #all: Installation[]

  constructor(runtime: Runtime) {
    ;[this.#home, this.#lock] = lockFirstFree(projectFolder(runtime.setupConfig.root))
    this.downloads = join(this.#home, 'downloads')
    this.compiled = join(this.#home, 'compiled')
    this.data = join(this.#home, 'services')
    this.guard = join(this.#home, 'guard')
    for (const folder of [this.compiled, this.guard]) mkdirSync(folder, { recursive: true })
    this.#all = Array.from({ length: kept }, (_, index) => new Installation(runtime, join(this.#home, String(index))))
  }

  /** Checks `files` out with the dependencies of `source`, which is the same tree without sealed files. */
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

  /** Scans the last checkout now, so that the next `checkOut` need not. Only for a time when nothing can write there. */
  prescan(): void {
    // Whoever has a tree checked out must not go on using it.
    this.generation++
    try {
      this.#all[0]?.prescan()
    } catch {
      // The next `checkOut` meets the same error, and reports it.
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

function lockFirstFree(project: string): [string, Lock] {
  for (let number = 0; ; number++) {
    const home = join(project, 'graders', String(number))
    const lock = tryLock(home)
    if (lock) return [home, lock]
  }
}
