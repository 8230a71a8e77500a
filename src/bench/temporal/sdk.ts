import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, join } from 'node:path'
import type { Context } from '@temporalio/activity'
import { quote } from 'shell-quote'
import { assetPath, CannotRunError, messageOf, parentsOf, tryOrUndefined } from '../../support/index.js'

// Temporal's packages are optional peers. Import only types from them, and keep those out of what bench/index.ts exports.
interface Packages {
  client: typeof import('@temporalio/client')
  worker: typeof import('@temporalio/worker')
}

const root = dirname(assetPath(''))
const manifest = createRequire(import.meta.url)(join(root, 'package.json')) as {
  version: string
  peerDependencies: Record<string, string>
}

/** tieoff's own version. */
export const { version } = manifest

/** Where a clone keeps the packages: npm will not add a project's own optional peers without changing its manifest. */
const besideClone = (folder: string) => join(folder, '.temporal')

function locate(name: keyof Packages): string {
  for (const folder of [root, besideClone(root)]) {
    const path = tryOrUndefined(() => createRequire(join(folder, 'package.json')).resolve(`@temporalio/${name}`))
    if (path) return path
  }
  throw new CannotRunError(
    `--temporal needs Temporal's packages, which tieoff does not install by itself. Install them with:\n\n  ${installCommand(root)}\n`,
  )
}

export function loadSdk<Name extends keyof Packages>(name: Name): Packages[Name] {
  const path = locate(name)
  try {
    return createRequire(path)(path)
  } catch (error) {
    throw new CannotRunError(`@temporalio/${name} did not load from ${path}. Install it again.\n${messageOf(error)}`)
  }
}

/** Finds the packages that came with the worker's, which must be the very copies that it uses. */
export function requireFromWorker(): NodeJS.Require {
  return createRequire(locate('worker'))
}

export function activityContext(): Context {
  const activity: typeof import('@temporalio/activity') = requireFromWorker()('@temporalio/activity')
  return activity.Context.current()
}

/** The command that puts the packages where a tieoff in `folder` finds them. */
export function installCommand(folder: string): string {
  const packages = Object.entries(manifest.peerDependencies).map(([name, range]) => `'${name}@${range}'`)
  const modules = parentsOf(folder).find((path) => basename(path) === 'node_modules')
  const owner = dirname(modules ?? folder)
  const has = (name: string) => existsSync(join(owner, name))
  const line = (command: string, target: string) => [command, quote([target]), ...packages].join(' ')
  if (!modules) return line('npm install --prefix', besideClone(folder))
  if (has('pnpm-lock.yaml')) return line('pnpm add --dir', owner)
  if (has('yarn.lock')) return line('yarn add --cwd', owner)
  if (basename(owner) === 'lib' && !has('package.json')) return line('npm install --global --prefix', dirname(owner))
  return line('npm install --prefix', owner)
}
