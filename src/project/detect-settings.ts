import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { detectSettings } from '../runners/index.js'
import { searchPath } from '../sandbox/index.js'
import { git, listIgnoredPaths, splitNul } from '../store/index.js'
import { decodeText, isFile } from '../support/index.js'

/** The settings that `init` would write for a checkout, and the test runners that it has. */
export async function detectProjectSettings(root: string) {
  const { files, ignored } = await viewCheckout(root)
  const isInstalled = (program: string) => searchPath().some((folder) => isFile(join(folder, program)))
  return detectSettings(files, ignored, isInstalled)
}

/** The checkout's files that git does not ignore, with a way to read them, and the names of those that it does. */
export async function viewCheckout(root: string) {
  const listing = await git(['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: root })
  const files = [...new Set(splitNul(listing))].filter((file) => existsSync(join(root, file)))
  const read = (file: string) => readFile(join(root, file)).then(decodeText, () => undefined)
  // A virtualenv is sometimes named .env.
  const ignored = (await listIgnoredPaths(root)).filter((file) => isFile(join(root, file)))
  return { files: { files, read }, ignored }
}
