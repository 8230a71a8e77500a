import { existsSync } from 'node:fs'
import { delimiter, join, resolve } from 'node:path'
import { type AttemptState, acceptedSteps } from '../../engine/index.js'
import { assetPath, realPath, typedCommand } from '../../support/index.js'

export function takeCommands(state: AttemptState): string[] {
  const { started, launch, branch, voided } = state
  if (!branch || acceptedSteps(state).length === 0 || voided || launch.attended) return []
  return [tieoffCommand('take', '--run', started.run)]
}

/** A command that starts this very tieoff when it is pasted into a shell, even if that is not on PATH. */
export function tieoffCommand(...args: string[]): string {
  const main = realPath(resolve(assetPath('..'), 'dist/cli/main.js'))
  // npx and package scripts add such folders for their own process alone.
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'))
  const findOnPath = (name: string) => folders.map((folder) => join(folder, name)).find(existsSync)
  const installed = findOnPath('tieoff')
  if (installed && realPath(installed) === main) return typedCommand(['tieoff', ...args])
  // The Node on PATH may be a project's, and too old for tieoff.
  const node = findOnPath('node')
  const isOwnNode = node && realPath(node) === realPath(process.execPath)
  return typedCommand([isOwnNode ? 'node' : process.execPath, main, ...args])
}
