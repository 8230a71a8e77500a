import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { credentials, inheritedEnvironment, searchPath } from '../sandbox/index.js'
import { isWithin } from '../support/index.js'
import { findVirtualenv } from './dependencies/python.js'
import type { Runtime } from './runtime.js'

/** A tree of the project, and the folder beside it for the virtualenv that tieoff makes. */
export interface TreeFolders {
  folder: string
  virtualenv: string
}

/** The virtualenv that commands in this tree use: one that `setup` made, else tieoff's, else the user's. */
export function chooseVirtualenv({ setupConfig }: Runtime, folders: TreeFolders): string | undefined {
  const made = existsSync(join(folders.virtualenv, 'pyvenv.cfg')) ? folders.virtualenv : undefined
  return (setupConfig.setup && findVirtualenv(folders.folder)) || made || setupConfig.python?.lent
}

export type Variables = Record<string, string>

/** Replaces `$NAME` and `${NAME}`, where they are known. */
export function expandVariables(text: string, env: Partial<Variables>): string {
  return text.replace(/\$(?:\{(\w+)\}|(\w+))/g, (whole, braced, bare) => env[braced ?? bare] ?? whole)
}

/** The user's variables that name a place in the checkout, as `FIXTURES=$PWD/data` does, with that place in a tree. */
export function movedVariables({ setupConfig, sandboxPolicy }: Runtime, folder: string): Variables {
  const { root } = setupConfig
  const isMoved = ([name, value]: [string, string]) =>
    !/^(_|PATH|PYTHONPATH|NODE_PATH|HOME|TMPDIR|TIEOFF_\w+)$/.test(name) &&
    isWithin(value, root) &&
    !sandboxPolicy.tools.some((tool) => isWithin(value, tool))
  const moved = Object.entries(inheritedEnvironment(sandboxPolicy.allow)).filter(isMoved)
  return Object.fromEntries(moved.map(([name, value]) => [name, folder + value.slice(root.length)]))
}

/**
 * The environment for commands in a tree. With `sources`, Python imports the project straight from the tree.
 * `given` is what the plan's `env` may build on, besides the user's own variables.
 */
export function buildVariables(
  runtime: Runtime,
  folders: TreeFolders,
  sources: boolean,
  given: Variables = {},
): Variables {
  const { root, python, env: planned } = runtime.setupConfig
  const inherited = inheritedEnvironment(runtime.sandboxPolicy.allow)
  const env = { ...inherited, ...given }
  const moved = (entry: string) => (isWithin(entry, root) ? folders.folder + entry.slice(root.length) : entry)
  const list = (entries: string[]) => entries.filter(Boolean).join(delimiter)
  const virtualenv = chooseVirtualenv(runtime, folders)

  // The tree's own programs come last, so that none can replace a toolchain.
  const inside = searchPath().filter((entry) => isWithin(entry, root))
  const outside = searchPath().filter((entry) => !inside.includes(entry))
  const own = [...inside.map(moved), join(folders.folder, 'node_modules/.bin')]
  env.PATH = list([virtualenv ? join(virtualenv, 'bin') : '', ...outside, ...own])
  if (virtualenv) env.VIRTUAL_ENV = virtualenv
  for (const name of ['PYTHONPATH', 'NODE_PATH']) {
    if (env[name]) env[name] = list(env[name].split(delimiter).map(moved))
  }
  // A hard link into a shared store would let one tree's edits reach another's dependencies.
  env.UV_LINK_MODE ??= 'copy'
  if (existsSync(join(folders.folder, 'pnpm-lock.yaml'))) env.npm_config_package_import_method ??= 'clone-or-copy'

  // A plan that names a withheld variable asks for it.
  const users = inheritedEnvironment(Object.keys(credentials))
  const withheld = Object.entries(users).filter(([name, value]) => inherited[name] !== value && !(name in given))
  const known = { ...env, ...Object.fromEntries(withheld) }
  for (const [name, value] of Object.entries(planned)) env[name] = known[name] = expandVariables(value, known)
  if (python && sources) {
    const roots = python.sourceRoots.map((folder) => join(folders.folder, folder))
    env.PYTHONPATH = list([...roots.filter(existsSync), env.PYTHONPATH ?? ''])
  }
  return env
}
