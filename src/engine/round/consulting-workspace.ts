import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { LocalWorkspace, type Runtime, type Services } from '../../environment/index.js'
import type { Settings } from '../../plan/index.js'
import { type Files, GitWorkTree, type Ignores, type Lock, stateFolder, tryLock } from '../../store/index.js'
import { CannotRunError, Interrupted, removePath } from '../../support/index.js'

/** A workspace for agents whose work is thrown away. It keeps its dependencies from one use to the next. */
export class ConsultingWorkspace implements Disposable {
  #held: { home: string; lock: Lock } | undefined
  #workspace: LocalWorkspace | undefined
  /** What `setup` had put there when the last agent began. */
  #installed: string[] = []
  /** The tree that has been built here. */
  #built: Files | undefined

  constructor(
    readonly runtime: Runtime,
    private readonly ignores: Ignores = {},
  ) {}

  /** Gives the workspace with `files` in it, and an empty folder for one conversation. */
  async prepare(files: Files): Promise<{ workspace: LocalWorkspace; conversationFolder: string }> {
    const reused = await this.#reuse(files)
    if (!reused) this[Symbol.dispose]()
    const workspace = reused ?? (await this.#create(files))
    const conversationFolder = join(workspace.workTree.home, 'conversation')
    removePath(conversationFolder)
    return { workspace, conversationFolder }
  }

  /** Starts the services for `files`. A build may take minutes, so it is not repeated if the app starts without it. */
  async serve(workspace: LocalWorkspace, files: Files, settings: Settings): Promise<Services> {
    const { services, build, checkTimeoutMs } = settings
    // A build may also fill a service's data, which is new each time.
    const fillsData = Object.keys(services).length > 1 || build?.includes('$')
    if (build && this.#built === files && !fillsData) {
      const started = await workspace.serve(services, undefined, checkTimeoutMs)
      if (started.all.every(({ isUp }) => isUp)) return started
      await started.close()
    }
    this.#built = files
    return workspace.serve(services, build, checkTimeoutMs)
  }

  [Symbol.dispose](): void {
    if (this.#held) removePath(this.#held.home)
    this.#held?.lock.release()
    this.#held = this.#workspace = this.#built = undefined
  }

  /** Gives nothing if the last agent has deleted the dependencies, or left the folder beyond repair. */
  async #reuse(files: Files): Promise<LocalWorkspace | undefined> {
    const workspace = this.#workspace
    if (!workspace || !this.#installed.every((path) => existsSync(path))) return undefined
    try {
      await workspace.workTree.snapshot()
      for (const { path } of workspace.workTree.written) removePath(join(workspace.folder, path))
      return await this.#fill(workspace, files)
    } catch (error) {
      if (error instanceof Interrupted) throw error
      return undefined
    }
  }

  async #create(files: Files): Promise<LocalWorkspace> {
    const { store, setupConfig } = this.runtime
    this.#held = takeConsultingFolder()
    const rules = { name: 'project', ignores: this.ignores, copies: setupConfig.copies }
    const workspace = new LocalWorkspace(this.runtime, new GitWorkTree(store, this.#held.home, rules))
    this.#workspace = await this.#fill(workspace, files)
    return workspace
  }

  async #fill(workspace: LocalWorkspace, files: Files): Promise<LocalWorkspace> {
    const { store, setupConfig } = this.runtime
    const tree = await store.write(files)
    const failure = await workspace.prepare(tree, [{ tree, message: 'Start' }])
    if (failure?.isOutage) throw new CannotRunError(`The setup failed in the agent's workspace: ${failure.message}`)
    const inTree = [...workspace.workTree.installed, ...setupConfig.copies].map((path) => join(workspace.folder, path))
    this.#installed = [...inTree, join(workspace.virtualenv, 'bin')].filter((path) => existsSync(path))
    return workspace
  }
}

/** The same few folders are used again and again, so what a killed command has left does not pile up. */
export function takeConsultingFolder(): { home: string; lock: Lock } {
  const parent = join(stateFolder(), 'consulting')
  mkdirSync(parent, { recursive: true, mode: 0o700 })
  for (let number = 0; ; number++) {
    const lock = tryLock(join(parent, String(number)))
    if (!lock) continue
    const home = join(parent, String(number), 'agent')
    removePath(home)
    mkdirSync(home)
    return { home, lock }
  }
}
