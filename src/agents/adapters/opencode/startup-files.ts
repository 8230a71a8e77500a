import { constants, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isRealFolder, listFolder, removePath } from '../../../support/index.js'
import { withPlainFile } from '../../scratch.js'

const pluginFiles = ['node_modules', 'package.json', 'package-lock.json', 'bun.lock', '.gitignore']
const configs = ['opencode.json', 'opencode.jsonc'].flatMap((name) => [name, join('.opencode', name)])
const addedSchema = /^\{\n {2}"\$schema": "[^"]*",/

/**
 * As it starts, opencode installs its plugin library in a project's `.opencode` folder and adds a `$schema` to the
 * project's settings. That is not the agent's work. The result undoes it, sparing the files that the agent edited.
 */
export function prepareStartupCleanup(workspace: string): (edited: string[]) => void {
  const folder = join(workspace, '.opencode')
  const names = () => (isRealFolder(folder) ? listFolder(folder) : undefined)
  const read = (name: string) =>
    withPlainFile(workspace, name, constants.O_RDONLY, (file) => readFileSync(file, 'utf8'))
  const namesBefore = names()
  const configsBefore = configs.map((name) => ({ name, before: read(name) }))

  return (edited) => {
    const added = namesBefore ? (names() ?? []).filter((name) => !namesBefore.includes(name)) : []
    for (const name of added) {
      const isWork = edited.some((path) => path.endsWith(join('.opencode', name)))
      if (pluginFiles.includes(name) && !isWork) removePath(join(folder, name))
    }
    for (const { name, before } of configsBefore) {
      if (before === undefined || read(name)?.replace(addedSchema, '{') !== before.trimStart()) continue
      if (before.includes('"$schema"') || edited.some((path) => path.endsWith(name))) continue
      withPlainFile(workspace, name, constants.O_WRONLY | constants.O_TRUNC, (file) => writeFileSync(file, before))
    }
  }
}
