import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { delimiter, join, relative, resolve } from 'node:path'
import { withServerPrograms } from '../environment/index.js'
import { type OpenBacklog, packageInstructions } from '../plan/index.js'
import { detectSettings, findEnclosingPackage, holdsPackage, type ProjectFiles } from '../runners/index.js'
import { searchPath } from '../sandbox/index.js'
import { git, listIgnoredPaths, splitNul } from '../store/index.js'
import { decodeText, InputError, isFile, isFolder, isWithin, outermost, realPath, someOf } from '../support/index.js'
import { findAgentFiles } from './agent-files.js'
import { findCitedFiles } from './cited-files.js'

/** Where a command was given, and the package that it names, from there. */
export interface PackageChoice {
  cwd: string
  dir?: string
}

export interface BacklogSource {
  backlog: OpenBacklog
  /** Absent for tickets that strangers may have written, which get no ignored file by naming it. */
  path?: string
}

export type ProjectDetection = Awaited<ReturnType<typeof detectProjectSettings>>

/** The settings that `init` would write for a checkout or one package of it, and the test runners that it has. */
export async function detectProjectSettings(
  root: string,
  choice: PackageChoice = { cwd: root },
  source?: BacklogSource,
) {
  const { files, ignored } = await viewCheckout(root)
  const folders = withServerPrograms(searchPath().join(delimiter)).split(delimiter)
  const isInstalled = (program: string) => folders.some((folder) => isFile(join(folder, program)))
  const dir = await choosePackage(root, files, choice)
  const { settings, notes, ...detection } = await detectSettings(files, ignored, isInstalled, dir)
  // Issues that were saved to a file come from strangers too.
  const cited =
    source?.path && source.backlog.format !== 'GitHub issues'
      ? await findCitedFiles(root, dir, source.backlog, source.path)
      : { copy: [], withheld: [] }
  const copy = outermost([...settings.copy, ...(await findAgentFiles(root, dir, ignored)), ...cited.copy])
  const withheld = cited.withheld.filter((file) => !copy.some((entry) => isWithin(file, entry)))
  const ofWithheld = `The backlog names ${someOf(withheld, 3)}, which git ignores and which may be secret. The agent gets only what you add to "copy".`
  return {
    ...detection,
    dir,
    cited: cited.copy,
    settings: { ...settings, copy, instructions: dir ? packageInstructions(dir) : undefined },
    notes: [...notes, ...(withheld.length > 0 ? [ofWithheld] : [])],
  }
}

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
