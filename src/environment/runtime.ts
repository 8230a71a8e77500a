import type { Command, Exit, Sandbox, SandboxPolicy, SandboxSpec } from '../sandbox/index.js'
import type { Files, Store } from '../store/index.js'
import { Interrupted } from '../support/index.js'
import type { Sibling } from './dependencies/find-siblings.js'

/** What it takes to make a tree of the project runnable. */
export interface SetupConfig {
  /** The user's checkout. */
  root: string
  /** Identifies the image that it is all run in. */
  image?: string
  /** The latest tag that the start commit builds on, from which tools make the project's version. */
  tag?: string
  setup?: string
  /** Whether `setup` names all that it installs, so that no change to the tree calls for it again. */
  isPinned?: boolean
  env: Record<string, string>
  /** Files and folders of the checkout to copy into each tree. */
  copies: string[]
  siblings?: Sibling[]
  /** Sealed files, which are left out of any copied folder. */
  sealed: string[]
  /** Present in a Python project. */
  python?: {
    /** The folders that its modules are imported from. */
    sourceRoots: string[]
    /** Whether a tree needs a virtualenv of its own, as it does where `setup` or `build` may install packages. */
    installs: boolean
    /** The absolute path of a virtualenv in the user's checkout, for a tree that has none of its own. */
    lent?: string
  }
}

/** What every command of one attempt runs with. */
export interface Runtime {
  sandbox: Sandbox
  sandboxPolicy: SandboxPolicy
  store: Store
  setupConfig: SetupConfig
  signal: AbortSignal
  /** Tells the user what is running. */
  onActivity(activity: string): void
  /** Whether no agent has had a hand in a tree, so that what `setup` downloads for it may serve any other. */
  isUsersTree?(files: Files): boolean
}

/** Runs a command that is of no use unless it finishes, so an interruption is thrown. Its own `signal` only ends it. */
export async function runToCompletion(runtime: Runtime, command: Command, spec: SandboxSpec): Promise<Exit> {
  const signal = command.signal ? AbortSignal.any([runtime.signal, command.signal]) : runtime.signal
  const exit = await runtime.sandbox.run({ ...command, signal }, spec)
  if (exit.ended === 'aborted' && (runtime.signal.aborted || !command.signal?.aborted)) throw new Interrupted()
  return exit
}
