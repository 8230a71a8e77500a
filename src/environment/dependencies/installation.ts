import { dirname, join } from 'node:path'
import { z } from 'zod'
import { Checkout, type Files, folderNameOf, git, plainGitEnv, readStamp } from '../../store/index.js'
import { emptyFolder, hashOf, isWithin, readJson, realPath, removePath, writeJson } from '../../support/index.js'
import type { Runtime } from '../runtime.js'
import { buildVariables, chooseVirtualenv, type TreeFolders, type Variables } from '../variables.js'
import { copyInto } from './copies.js'
import { inputs, inputsKey, type SetupInputs, watchReads } from './inputs.js'
import { type InstallFailure, install } from './install.js'
import { holdsBuiltCopy } from './python.js'

const stamps = z.record(z.string(), z.string())
const record = z.object({
  key: z.string(),
  inputs,
  /** Whether Python's imports come from a copy that `setup` built from these very inputs. */
  isBuiltCopy: z.boolean(),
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
  #packages: Checkout
  #record: z.infer<typeof record> | undefined

  constructor(
    private readonly runtime: Runtime,
    private readonly home: string,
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

  variables(given: Variables): Variables {
    return buildVariables(this.runtime, this, !this.#record?.isBuiltCopy, given)
  }

  serves(source: Files): boolean {
    return this.#record !== undefined && this.#record.key === this.#keyOf(this.#record.inputs, source)
  }

  /** Checks a tree out beside the dependencies. Returns false if those are no longer as `setup` left them. */
  async checkOut(files: Files): Promise<boolean> {
    const intact = await Promise.all([this.checkout.reset(files), this.#packages.reset(new Map())])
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
  async reinstall(source: Files, caches: string): Promise<InstallFailure | undefined> {
    const { store, setupConfig } = this.runtime
    this.#record = undefined
    removePath(join(this.home, 'record.json'))
    emptyFolder(this.home)
    this.checkout = new Checkout(store, this.folder)
    this.#packages = new Checkout(store, this.virtualenv)
    await this.checkout.reset(source)
    copyInto(setupConfig, this.folder)
    const reads = setupConfig.setup ? await this.#beforeSetup(source) : () => []
    const failure = await install(this.runtime, this, caches)
    if (failure) return failure
    const read = reads?.()
    for (const path of ['.git', ...runnerCaches]) this.#remove(path)

    const extras = { tree: this.checkout.keepExtras(source), virtualenv: this.#packages.keepExtras(new Map()) }
    const virtualenv = chooseVirtualenv(this.runtime, this)
    const isBuiltCopy = virtualenv !== undefined && holdsBuiltCopy(virtualenv, this.folder)
    const isDependency = (path: string) =>
      path.split('/').includes('node_modules') || [...setupConfig.copies, '.venv'].some((copy) => isWithin(path, copy))
    const guessed = !isBuiltCopy && Object.keys(extras.tree).every(isDependency) ? [] : 'everything'
    const used = read ?? guessed
    this.#record = { key: this.#keyOf(used, source), inputs: used, isBuiltCopy, extras }
    writeJson(join(this.home, 'record.json'), this.#record)
    return undefined
  }

  async #beforeSetup(source: Files) {
    // Packaging tools that take the version from git need a repository with a commit.
    const options = { cwd: this.folder, env: plainGitEnv }
    await git(['init', '--quiet', '--template='], options)
    await git(['commit', '--quiet', '--allow-empty', '--message=setup'], options)
    return watchReads(this.folder, source)
  }

  #remove(path: string): void {
    const target = join(this.folder, path)
    const isBehindLink = realPath(dirname(target)) !== dirname(target)
    if (!isBehindLink) removePath(target)
  }

  #keyOf(read: SetupInputs, source: Files): string {
    const { root, setup, isPinned, env, copies, python } = this.runtime.setupConfig
    const copied = copies.map((path) => [path, readStamp(realPath(join(root, path)))])
    const tools = [process.env.PATH, process.version, this.runtime.setupConfig.image ?? this.runtime.sandbox.name]
    return hashOf([setup, env, python, copied, tools, setup && !isPinned ? inputsKey(read, source) : ''])
  }
}
