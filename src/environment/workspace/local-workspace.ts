import { join } from 'node:path'
import { z } from 'zod'
import {
  type AgentState,
  type Command,
  type Exit,
  prepareOpenSpec,
  type SandboxSpec,
  withLoginsInStep,
} from '../../sandbox/index.js'
import { type Files, filterFiles, type GitWorkTree, type HistoryCommit, type TreeId } from '../../store/index.js'
import { hashOf, makeParents, readJson, removePath, writeJson } from '../../support/index.js'
import { copyInto } from '../dependencies/copies.js'
import { siblingFolders } from '../dependencies/copy-siblings.js'
import { manifestsKey } from '../dependencies/inputs.js'
import { type InstallFailure, install } from '../dependencies/install.js'
import type { Runtime } from '../runtime.js'
import type { Service } from '../services/service.js'
import { Services } from '../services/services.js'
import { buildVariables, type TreeFolders } from '../variables.js'

/** What an agent may write beside the workspace. */
export interface AgentDirs {
  scratch: string
  /** Keeps what it writes under the home folder. */
  store: string
  state: AgentState[]
}

const buildLimitMs = 10 * 60_000

/** What a workspace installs beside its work tree. The record comes first: without it, all is installed again. */
export function installedPathsOf({ home }: GitWorkTree): [record: string, virtualenv: string, downloads: string] {
  return [join(home, 'installed.json'), join(home, 'virtualenv'), join(home, 'downloads')]
}

/** A work tree on this machine with dependencies of its own, which no check ever uses. */
export class LocalWorkspace implements TreeFolders {
  readonly folder: string
  readonly virtualenv: string
  readonly #downloads: string
  #services: Services | undefined

  constructor(
    private readonly runtime: Runtime,
    readonly workTree: GitWorkTree,
  ) {
    this.folder = workTree.folder
    ;[, this.virtualenv, this.#downloads] = installedPathsOf(workTree)
  }

  /** Puts `tree` in the workspace, over a history of what it builds on, and installs if the manifests have changed. */
  async prepare(
    tree: TreeId,
    history: HistoryCommit[],
    excluded: Files = new Map(),
  ): Promise<InstallFailure | undefined> {
    const { setupConfig } = this.runtime
    const [record] = installedPathsOf(this.workTree)
    const installed = readJson(record, z.string())
    const key = await this.#installKey(tree)
    // Work that was set aside may have installed or removed packages.
    const isCurrent =
      installed === key && (!setupConfig.setup || key === (await this.#installKey(await this.workTree.snapshot())))
    if (!isCurrent) removePath(record)
    await this.workTree.restore(tree)
    await this.workTree.restoreExcluded(excluded)
    await this.workTree.resetRepository(history)
    if (isCurrent) return undefined
    const installAll = () => {
      copyInto(setupConfig, this.folder)
      return install(this.runtime, this, { store: this.#downloads }, [this.workTree.history.objects])
    }
    const failure = await this.#runInstall(installAll)
    if (setupConfig.setup) await this.workTree.resetRepository(history)
    if (!failure) writeJson(record, key)
    return failure
  }

  /** Starts the agent's own services, as far as they will start: fixing one may be the work that is asked for. */
  async serve(planned: Record<string, Service>, build?: string, limitMs?: number): Promise<Services> {
    const services = new Services({
      runtime: this.runtime,
      folder: () => this.folder,
      home: join(this.workTree.home, 'services'),
      isPrivate: false,
      limitMs,
      variables: (given) => buildVariables(this.runtime, this, true, given),
      sandboxSpec: () => this.#prepareSpec(),
    })
    this.#services = services
    try {
      for (const [name, service] of Object.entries(planned)) await services.add(name, service)
      if (services.all.length === 0) return services
      const before = await this.runtime.store.files(await this.workTree.snapshot())
      await this.workTree.runAsSetup(async () => {
        if (build) {
          await services.startBefore(build)
          this.runtime.onActivity(`build: ${build}`)
          const argv = ['/bin/sh', '-c', build]
          await this.exec({ argv, env: {}, signal: this.runtime.signal, timeoutMs: limitMs ?? buildLimitMs })
          await services.stopApps()
        }
        await services.bringUp()
        await this.#undoChanges(before)
      })
      return services
    } catch (error) {
      services.abandon()
      throw error
    }
  }

  /** Runs a program in the workspace, with the network. `command.env` is added to the user's. */
  async exec(command: Omit<Command, 'cwd'>, agentDirs?: AgentDirs): Promise<Exit> {
    const services = this.#services?.isClosed ? undefined : this.#services
    const spec = services?.extendSpec(this.#prepareSpec(agentDirs)) ?? this.#prepareSpec(agentDirs)
    const env = { ...buildVariables(this.runtime, this, true, services?.variablesFor()), ...command.env }
    return withLoginsInStep(agentDirs, () => this.runtime.sandbox.run({ ...command, cwd: this.folder, env }, spec))
  }

  #runInstall<T>(installAll: () => Promise<T>): Promise<T> {
    const { setup, copies } = this.runtime.setupConfig
    if (!setup) return copies.length > 0 ? this.workTree.runAsSetup(installAll) : installAll()
    removePath(this.virtualenv)
    return this.workTree.runOnCleanSlate(installAll)
  }

  /** Equal for two trees that need the same installation. */
  async #installKey(tree: TreeId): Promise<string> {
    const { setup, image, env, copies, isPinned, siblings = [] } = this.runtime.setupConfig
    const manifests = isPinned ? '' : manifestsKey(await this.runtime.store.files(tree))
    // These decide whether the copies keep their logins.
    const logins = this.runtime.sandboxPolicy.allow.filter((name) => name === 'registries' || name === 'netrc')
    return hashOf([
      setup,
      image ? [image, env] : env,
      copies,
      manifests,
      ...logins,
      ...siblings.map(({ path, stamp }) => path + stamp),
    ])
  }

  /** A tracked file that the build regenerates must count as the agent's work when the agent regenerates it. */
  async #undoChanges(before: Files): Promise<void> {
    const { store } = this.runtime
    const now = await store.files(await this.workTree.snapshot())
    const changed = filterFiles(before, (path) => now.get(path) !== before.get(path))
    for (const path of changed.keys()) {
      makeParents(this.folder, path)
      removePath(join(this.folder, path))
    }
    await store.extract(changed, this.folder)
  }

  /** Only one command at a time may keep its writes to the caches, and a service runs beside the agent. */
  #prepareSpec(agentDirs?: AgentDirs): SandboxSpec {
    const isServing = this.#services?.isClosed === false && this.#services.all.length > 0
    return prepareOpenSpec(this.runtime.sandboxPolicy, {
      write: [this.folder, this.virtualenv, ...(agentDirs ? [agentDirs.scratch] : [])],
      read: [this.workTree.history.objects, ...siblingFolders(this.runtime.setupConfig, this.folder)],
      home: { store: this.#downloads, keep: agentDirs !== undefined || !isServing, agent: agentDirs },
    })
  }
}
