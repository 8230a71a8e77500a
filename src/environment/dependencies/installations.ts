import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { hasLayerWrites } from '../../sandbox/index.js'
import {
  Checkout,
  type Files,
  folderNameOf,
  type Lock,
  projectFolder,
  readStamp,
  TreeRepository,
  tryLock,
} from '../../store/index.js'
import { emptyFolder, hashOf, isWithin, readJson, realPath, removePath, writeJson } from '../../support/index.js'
import type { Runtime } from '../runtime.js'
import type { Services } from '../services/services.js'
import { buildVariables, chooseVirtualenv, movedVariables, type TreeFolders, type Variables } from '../variables.js'
import { copyInto } from './copies.js'
import { inputsKey, inputsSchema, type SetupInputs, watchReads } from './inputs.js'
import { type InstallFailure, install, type SetupStores } from './install.js'
import { holdsBuiltCopy } from './python.js'

const stamps = z.record(z.string(), z.string())
const record = z.object({
  key: z.string(),
  inputs: inputsSchema,
  /** Whether Python's imports come from a copy that `setup` built from these very inputs. */
  isBuiltCopy: z.boolean(),
  /** Whether `setup` wrote straight to the caches that all installations see. */
  sharesCaches: z.boolean(),
  extras: z.object({ tree: stamps, virtualenv: stamps }),
})

const written = z.array(z.tuple([z.string(), z.object({ entry: z.string(), stamp: z.string().optional() })]))

// Runners rewrite these on every run, which would look like tampering.
const runnerCaches = ['node_modules/.cache', 'node_modules/.vite', 'node_modules/.vite-temp']

/** A checkout with the dependencies that `setup` installed there, for as long as nothing has changed them. */
export class Installation implements TreeFolders {
  readonly folder: string
  readonly virtualenv: string
  checkout: Checkout
  /** Undoes what commands have written to the checkout's `.git`. */
  restoreRepository = () => {}
  #packages: Checkout
  #record: z.infer<typeof record> | undefined

  constructor(
    private readonly runtime: Runtime,
    private readonly home: string,
    private readonly repository: TreeRepository,
    private readonly downloads: string,
  ) {
    this.folder = join(home, 'tree', folderNameOf(runtime.setupConfig.root))
    this.virtualenv = join(home, 'virtualenv')
    this.#record = readJson(join(home, 'record.json'), record)
    const files = readJson(join(home, 'written.json'), written)
    this.checkout = new Checkout(runtime.store, this.folder, this.#record?.extras.tree, files)
    this.#packages = new Checkout(runtime.store, this.virtualenv, this.#record?.extras.virtualenv)
  }

  get isEmpty(): boolean {
    return !this.#record
  }

  /** Where `setup`'s writes to the home folder are kept. */
  get stores(): SetupStores {
    return this.#storesFor(this.#record?.sharesCaches ?? false)
  }

  variables(given: Variables): Variables {
    const { runtime, folder } = this
    return buildVariables(runtime, this, !this.#record?.isBuiltCopy, { ...movedVariables(runtime, folder), ...given })
  }

  serves(source: Files): boolean {
    return this.#record !== undefined && this.#record.key === this.#keyOf(this.#record.inputs, source)
  }

  /** Checks a tree out beside the dependencies. Returns false if those are no longer as `setup` left them. */
  async checkOut(files: Files): Promise<boolean> {
    const intact = await Promise.all([this.checkout.reset(files), this.#packages.reset(new Map())])
    this.restoreRepository = await this.repository.create(this.folder, files, this.checkout.listExtras())
    return intact.every(Boolean)
  }

  prescan(): void {
    for (const checkout of [this.checkout, this.#packages]) checkout.prescan()
  }

  close(): void {
    const files = this.checkout.written
    try {
      if (files.length > 0) writeJson(join(this.home, 'written.json'), files)
    } catch {
      // It only saves time, so a full disk must not hide how the run ended.
    }
  }

  /** Starts again from an empty folder, so that no sealed file and nothing that a check wrote is present. */
  async reinstall(source: Files): Promise<InstallFailure | undefined> {
    const { store, setupConfig } = this.runtime
    this.#record = undefined
    removePath(join(this.home, 'record.json'))
    emptyFolder(this.home)
    this.checkout = new Checkout(store, this.folder)
    this.#packages = new Checkout(store, this.virtualenv)
    await this.checkout.reset(source)
    copyInto(setupConfig, this.folder)
    const findReads = setupConfig.setup ? await this.#beforeSetup(source) : () => []
    const sharesCaches = this.runtime.isUsersTree?.(source) ?? false
    const stores = this.#storesFor(sharesCaches)
    const failure = await install(this.runtime, this, stores, [this.repository.objects])
    if (failure) return failure
    const read = findReads?.()
    for (const path of ['.git', ...runnerCaches]) this.#remove(path)

    const extras = { tree: this.checkout.keepExtras(source), virtualenv: this.#packages.keepExtras(new Map()) }
    const virtualenv = chooseVirtualenv(this.runtime, this)
    const isBuiltCopy = virtualenv !== undefined && holdsBuiltCopy(virtualenv, this.folder)
    const isDependency = (path: string) =>
      path.split('/').includes('node_modules') || [...setupConfig.copies, '.venv'].some((copy) => isWithin(path, copy))
    // `gem install` and `cargo install` put a copy of the project in a toolchain.
    const mayHoldProject = () =>
      isBuiltCopy || !Object.keys(extras.tree).every(isDependency) || hasLayerWrites(stores.toolchains)
    const used = read ?? (mayHoldProject() ? 'everything' : [])
    this.#record = { key: this.#keyOf(used, source), inputs: used, isBuiltCopy, sharesCaches, extras }
    writeJson(join(this.home, 'record.json'), this.#record)
    return undefined
  }

  /** No other installation sees what `setup` wrote where it may have run the agent's code. */
  #storesFor(sharesCaches: boolean) {
    const caches = sharesCaches
      ? { store: this.downloads }
      : { store: join(this.home, 'caches'), under: this.downloads }
    return { ...caches, toolchains: join(this.home, 'toolchains') }
  }

  async #beforeSetup(source: Files) {
    const findReads = await watchReads(this.folder, source)
    // Packaging tools take the version and the list of files from git.
    await this.repository.createWithoutContents(this.folder, source, this.runtime.setupConfig.copies)
    return findReads
  }

  #remove(path: string): void {
    const target = join(this.folder, path)
    const isBehindLink = realPath(dirname(target)) !== dirname(target)
    if (!isBehindLink) removePath(target)
  }

  #keyOf(read: SetupInputs, source: Files): string {
    const { root, image, setup, isPinned, env, copies, python, tag, siblings } = this.runtime.setupConfig
    const copied = copies.map((path) => [path, readStamp(realPath(join(root, path)))])
    const tools = [process.env.PATH, process.version, image ?? this.runtime.sandbox.name]
    return hashOf([
      setup,
      setup && tag,
      env,
      python,
      copied,
      siblings?.map(({ path, stamp }) => [path, stamp]),
      tools,
      setup && !isPinned ? inputsKey(read, source) : '',
    ])
  }
}

// Enough for the last accepted tree and a snapshot that changes the dependencies, with one to spare.
const keptInstallations = 3

export type CheckoutResult = { kind: 'ready'; installation: Installation } | { kind: 'failed'; failure: InstallFailure }

/** The grader's checkouts. They last from run to run, and one process has them at a time. */
export class Installations {
  /** What `setup` downloaded for the user's own trees, and what runners compiled. */
  readonly downloads: string
  readonly compiled: string
  /** Scripts that are loaded into checks to detect tampering. They cannot write here. */
  readonly guard: string
  /** Commands in a checkout read its repository's objects. */
  readonly repository: TreeRepository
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
    const homes = Array.from({ length: keptInstallations }, (_, index) => join(this.#home, String(index)))
    this.repository = new TreeRepository(runtime.store, join(this.#home, 'objects'), runtime.setupConfig.tag)
    this.#all = homes.map((home) => new Installation(runtime, home, this.repository, this.downloads))
  }

  /** Checks `files` out with the dependencies of `source`, which is the same tree without sealed files. */
  async checkOut(source: Files, files: Files, { fresh = false } = {}): Promise<CheckoutResult> {
    await this.services?.stop()
    this.generation++
    const serving = this.#all.find((installation) => installation.serves(source))
    const installation = serving ?? this.#all.find(({ isEmpty }) => isEmpty) ?? (this.#all.at(-1) as Installation)
    this.#all = [installation, ...this.#all.filter((other) => other !== installation)]
    if (serving && !fresh && (await serving.checkOut(files))) return { kind: 'ready', installation }
    const failure = await installation.reinstall(source)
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
    this.repository.close()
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
