import { writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { isFile, isWithin, readOrEmpty, realPath, removePath } from '../../support/index.js'
import type { Mount } from '../sandbox.js'
import { withheldCredentials } from './credentials.js'
import { globPaths, homeFolder } from './home-paths.js'
import { withoutLogins } from './redact.js'

/** `setup` may save a registry's login, as `bundle config` does, in a layer that the agent and the checks see too. */
export function withholdWrittenLogins(mounts: Mount[], allow: string[]): void {
  const withheld = withheldCredentials(allow)
  const home = homeFolder()
  for (const layer of mounts.filter((mount) => mount.kind === 'layer')) {
    const writes = join(realPath(layer.store), 'writes')
    // A link could lead out of the layer, and a mere copy of the user's file is covered as that is.
    const isWritten = (file: string) =>
      realPath(file) === file &&
      isFile(file) &&
      !readOrEmpty(file).equals(readOrEmpty(join(layer.path, relative(writes, file))))
    const find = (patterns: string[]) =>
      patterns
        .map((pattern) => join(home, pattern))
        .filter((pattern) => isWithin(pattern, layer.path))
        .flatMap((pattern) => globPaths(join(writes, relative(layer.path, pattern))))
        .filter(isWritten)
    for (const file of find(withheld.flatMap(({ paths }) => paths))) removePath(file)
    for (const file of find(withheld.flatMap(({ settings = [] }) => settings))) {
      const shown = withoutLogins(readOrEmpty(file).toString(), file)
      removePath(file)
      writeFileSync(file, shown)
    }
  }
}
