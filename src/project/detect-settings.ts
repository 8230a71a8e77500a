import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { delimiter, join, relative, resolve } from 'node:path'
import { withServerPrograms } from '../environment/index.js'
import { detectSettings, findEnclosingPackage, holdsPackage, type ProjectFiles } from '../runners/index.js'
import { searchPath } from '../sandbox/index.js'
import { git, listIgnoredPaths, splitNul } from '../store/index.js'
import { codeSpan, decodeText, InputError, isFile, isFolder, isWithin, realPath } from '../support/index.js'

/** Where a command was given, and the package that it names, from there. */
export interface PackageChoice {
  cwd: string
  dir?: string
}

/** The settings that `init` would write for a checkout or one package of it, and the test runners that it has. */
export async function detectProjectSettings(root: string, choice: PackageChoice = { cwd: root }) {
  const { files, ignored } = await viewCheckout(root)
  const folders = withServerPrograms(searchPath().join(delimiter)).split(delimiter)
  const isInstalled = (program: string) => folders.some((folder) => isFile(join(folder, program)))
  const dir = await choosePackage(root, files, choice)
  const detection = await detectSettings(files, ignored, isInstalled, dir)
  const instructions = dir ? whereToWork(dir) : undefined
  return { ...detection, dir, settings: { ...detection.settings, instructions } }
}

const whereToWork = (dir: string) =>
  `Work in ${codeSpan(dir)}, one package of this repository. You start at the top of the repository, so go there to run its commands, and look there first for a path that a request names. Change files outside it only where a request needs that.`

async function choosePackage(root: string, files: ProjectFiles, { cwd, dir }: PackageChoice): Promise<string> {
  if (dir === undefined) return findEnclosingPackage(files, relative(root, realPath(cwd)))
  const folder = [cwd, root].map((from) => realPath(resolve(from, dir))).find(isFolder)
  if (!folder) throw new InputError(`--dir ${dir}: there is no such folder. Give the folder of a package.`)
  if (!isWithin(folder, root))
    throw new InputError(`--dir ${dir} is outside the repository, ${root}. Give a folder in it.`)
  const chosen = relative(root, folder)
  if (chosen === '' || holdsPackage(files, chosen)) return chosen
  throw new InputError(
    `--dir ${dir} holds no package. Give a folder with a file such as package.json, pyproject.toml or go.mod, or leave --dir out.`,
  )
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
