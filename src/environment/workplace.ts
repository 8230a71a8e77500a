import { join } from 'node:path'
import { z } from 'zod'
import type { AgentState } from '../sandbox/agent-state.js'
import { keepLogins } from '../sandbox/home.js'
import type { Command, Exit } from '../sandbox/process.js'
import { openView } from '../sandbox/views.js'
import type { Milestone } from '../store/history.js'
import type { TreeId } from '../store/store.js'
import type { GitWorkspace } from '../store/workspace.js'
import { hashOf } from '../support/hash.js'
import { readJson, writeJson } from '../support/json.js'
import { removePath } from '../support/paths.js'
import { bringCopies } from './copies.js'
import type { Host } from './host.js'
import { type InstallFailure, install } from './install.js'
import { manifestsKey } from './manifests.js'
import { type Place, variablesFor } from './variables.js'

/** What an agent may write beside the workspace. */
export interface Belongings {
  scratch: string
  /** Keeps what it writes under the home folder. */
  store: string
  state: AgentState[]
}

/** A workspace with dependencies of its own, which no check ever uses. */
export class Workplace implements Place {
  readonly folder: string
  readonly virtualenv: string
  readonly #downloads: string

  constructor(
    private readonly host: Host,
    readonly workspace: GitWorkspace,
  ) {
    this.folder = workspace.folder
    this.virtualenv = join(workspace.home, 'virtualenv')
    this.#downloads = join(workspace.home, 'downloads')
  }

  /** Puts `tree` in the workspace, over a history of what it builds on, and installs if the manifests have changed. */
  async arrange(tree: TreeId, history: Milestone[]): Promise<InstallFailure | undefined> {
    const { store, recipe } = this.host
    const record = join(this.workspace.home, 'installed.json')
    const installed = readJson(record, z.string())
    const keyOf = async (id: TreeId) =>
      hashOf([recipe.setup, recipe.env, recipe.copies, manifestsKey(await store.files(id))])
    const key = await keyOf(tree)
    // Work that was set aside may have installed or removed packages.
    const isCurrent = installed === key && (!recipe.setup || key === (await keyOf(await this.workspace.snapshot())))
    if (!isCurrent) removePath(record)
    await this.workspace.restore(tree)
    await this.workspace.track(history)
    if (isCurrent) return undefined
    bringCopies(recipe, this.folder)
    const failure = await install(this.host, this, this.#downloads, [this.workspace.history.objects])
    if (recipe.setup) {
      await this.workspace.disown()
      await this.workspace.track(history)
    }
    if (!failure) writeJson(record, key)
    return failure
  }

  /** Runs a program in the workspace, with the network. `command.env` is added to the user's. */
  async exec(command: Omit<Command, 'cwd'>, belongings?: Belongings): Promise<Exit> {
    const view = openView(this.host.bounds, {
      write: [this.folder, this.virtualenv, ...(belongings ? [belongings.scratch] : [])],
      read: [this.workspace.history.objects],
      home: { store: this.#downloads, keep: true, agent: belongings },
    })
    const env = { ...variablesFor(this.host, this, true), ...command.env }
    const exit = await this.host.sandbox.run({ ...command, cwd: this.folder, env }, view)
    if (belongings) keepLogins(belongings)
    return exit
  }
}
