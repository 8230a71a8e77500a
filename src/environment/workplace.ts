import { join } from 'node:path'
import { z } from 'zod'
import type { AgentState } from '../sandbox/agent-state.js'
import { keepLogins } from '../sandbox/home.js'
import type { Command, Exit } from '../sandbox/process.js'
import type { Confinement } from '../sandbox/sandbox.js'
import { openView } from '../sandbox/views.js'
import { type Files, filterFiles } from '../store/files.js'
import type { Milestone } from '../store/history.js'
import type { TreeId } from '../store/store.js'
import type { GitWorkspace } from '../store/workspace.js'
import { hashOf } from '../support/hash.js'
import { readJson, writeJson } from '../support/json.js'
import { makeParents, removePath } from '../support/paths.js'
import { bringCopies } from './copies.js'
import type { Host } from './host.js'
import { type InstallFailure, install } from './install.js'
import { manifestsKey } from './manifests.js'
import type { Service } from './services/service.js'
import { Services } from './services/services.js'
import { type Place, variablesFor } from './variables.js'

/** What an agent may write beside the workspace. */
export interface Belongings {
  scratch: string
  /** Keeps what it writes under the home folder. */
  store: string
  state: AgentState[]
}

const buildLimitMs = 10 * 60_000

/** What a workplace installs beside its workspace. The record comes first: without it, all is installed again. */
export function installationOf({ home }: GitWorkspace): [record: string, virtualenv: string, downloads: string] {
  return [join(home, 'installed.json'), join(home, 'virtualenv'), join(home, 'downloads')]
}

/** A workspace with dependencies of its own, which no check ever uses. */
export class Workplace implements Place {
  readonly folder: string
  readonly virtualenv: string
  readonly #downloads: string
  #services: Services | undefined

  constructor(
    private readonly host: Host,
    readonly workspace: GitWorkspace,
  ) {
    this.folder = workspace.folder
    ;[, this.virtualenv, this.#downloads] = installationOf(workspace)
  }

  /** Puts `tree` in the workspace, over a history of what it builds on, and installs if the manifests have changed. */
  async arrange(tree: TreeId, history: Milestone[], excluded: Files = new Map()): Promise<InstallFailure | undefined> {
    const { store, recipe } = this.host
    const [record] = installationOf(this.workspace)
    const installed = readJson(record, z.string())
    const keyOf = async (id: TreeId) =>
      hashOf([
        recipe.setup,
        recipe.image ? [recipe.image, recipe.env] : recipe.env,
        recipe.copies,
        recipe.isPinned ? '' : manifestsKey(await store.files(id)),
        // These decide whether the copies keep their logins.
        ...this.host.bounds.allow.filter((name) => name === 'registries' || name === 'netrc'),
      ])
    const key = await keyOf(tree)
    // Work that was set aside may have installed or removed packages.
    const isCurrent = installed === key && (!recipe.setup || key === (await keyOf(await this.workspace.snapshot())))
    if (!isCurrent) removePath(record)
    await this.workspace.restore(tree)
    await this.workspace.restoreExcluded(excluded)
    await this.workspace.track(history)
    if (isCurrent) return undefined
    const installAll = () => {
      bringCopies(recipe, this.folder)
      return install(this.host, this, this.#downloads, [this.workspace.history.objects])
    }
    const failure = await (recipe.setup || recipe.copies.length > 0 ? this.workspace.disown(installAll) : installAll())
    if (recipe.setup) await this.workspace.track(history)
    if (!failure) writeJson(record, key)
    return failure
  }

  /** Starts the agent's own services, as far as they will start: mending one may be the very work that is asked for. */
  async serve(planned: Record<string, Service>, build?: string, limitMs?: number): Promise<Services> {
    const services = new Services({
      host: this.host,
      folder: () => this.folder,
      home: join(this.workspace.home, 'services'),
      isPrivate: false,
      limitMs,
      variables: (given) => variablesFor(this.host, this, true, given),
      view: () => this.#view(),
    })
    this.#services = services
    try {
      for (const [name, service] of Object.entries(planned)) await services.add(name, service)
      if (services.all.length === 0) return services
      const before = await this.host.store.files(await this.workspace.snapshot())
      await this.workspace.disown(async () => {
        if (build) {
          await services.startBefore(build)
          this.host.doing(`build: ${build}`)
          const argv = ['/bin/sh', '-c', build]
          await this.exec({ argv, env: {}, signal: this.host.signal, timeoutMs: limitMs ?? buildLimitMs })
          await services.stopApps()
        }
        await services.bringUp()
        await this.#putBack(before)
      })
      return services
    } catch (error) {
      services.abandon()
      throw error
    }
  }

  /** Runs a program in the workspace, with the network. `command.env` is added to the user's. */
  async exec(command: Omit<Command, 'cwd'>, belongings?: Belongings): Promise<Exit> {
    const services = this.#services?.isClosed ? undefined : this.#services
    const view = services?.joined(this.#view(belongings)) ?? this.#view(belongings)
    const env = { ...variablesFor(this.host, this, true, services?.variablesFor()), ...command.env }
    const exit = await this.host.sandbox.run({ ...command, cwd: this.folder, env }, view)
    if (belongings) keepLogins(belongings)
    return exit
  }

  /** A tracked file that the build regenerates must count as the agent's work when the agent regenerates it. */
  async #putBack(before: Files): Promise<void> {
    const { store } = this.host
    const now = await store.files(await this.workspace.snapshot())
    const changed = filterFiles(before, (path) => now.get(path) !== before.get(path))
    for (const path of changed.keys()) {
      makeParents(this.folder, path)
      removePath(join(this.folder, path))
    }
    await store.extract(changed, this.folder)
  }

  /** Only one command at a time may keep its writes to the caches, and a service runs beside the agent. */
  #view(belongings?: Belongings): Confinement {
    return openView(this.host.bounds, {
      write: [this.folder, this.virtualenv, ...(belongings ? [belongings.scratch] : [])],
      read: [this.workspace.history.objects],
      home: { store: this.#downloads, keep: belongings !== undefined || !this.#isServing, agent: belongings },
    })
  }

  get #isServing(): boolean {
    return this.#services !== undefined && !this.#services.isClosed && this.#services.all.length > 0
  }
}
