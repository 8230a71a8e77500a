import picomatch from 'picomatch'
import { parse as parseYaml } from 'yaml'
import { parentsOf, tryOrUndefined } from '../support/index.js'
import { parsePackageJson, stringEntries } from './files/package-json.js'
import { joinPath, relativeTo } from './files/paths.js'
import { parseToml, valueAt } from './files/toml.js'
import type { ProjectFiles } from './runner.js'

/** A file at the top of a workspace that lists its members. */
interface WorkspaceFile {
  name: string
  /** The manifests that a member may have. */
  manifests: string[]
  /** Globs of the members' folders. One that starts with `!` excludes. */
  members(text: string): string[]
  /** Whether a member's build and tests need its siblings, which only a command at the top provides. */
  isBuiltAsOne?: boolean
}

const texts = (list: unknown) => (Array.isArray(list) ? list.filter((item) => typeof item === 'string') : [])
const tomlMembers = (table: unknown) => [
  ...texts(valueAt(table, ['members'])),
  ...texts(valueAt(table, ['exclude'])).map((glob) => `!${glob}`),
]

const workspaceFiles: WorkspaceFile[] = [
  {
    name: 'pnpm-workspace.yaml',
    manifests: ['package.json'],
    members: (text) => texts(tryOrUndefined(() => parseYaml(text, { logLevel: 'error' }).packages)),
  },
  {
    name: 'package.json',
    manifests: ['package.json'],
    members(text) {
      const { workspaces } = parsePackageJson(text) ?? {}
      return texts(valueAt(workspaces, ['packages']) ?? workspaces)
    },
  },
  {
    name: 'pyproject.toml',
    manifests: ['pyproject.toml'],
    members: (text) => tomlMembers(valueAt(parseToml(text), ['tool', 'uv', 'workspace'])),
  },
  {
    name: 'Cargo.toml',
    manifests: ['Cargo.toml'],
    members(text) {
      const table = valueAt(parseToml(text), ['workspace'])
      // Cargo refuses a crate below a workspace that is neither a member, excluded, nor a workspace itself.
      return table ? ['**', ...tomlMembers(table)] : []
    },
  },
  {
    name: 'pom.xml',
    manifests: ['pom.xml'],
    members: (text) => [...text.matchAll(/<module>\s*([^<\s]+)/g)].map(([, module]) => `${module}/**`),
    isBuiltAsOne: true,
  },
  ...['settings.gradle', 'settings.gradle.kts'].map((name) => ({
    name,
    manifests: ['build.gradle', 'build.gradle.kts'],
    members: (text: string) => (/\binclude\b/.test(text) ? ['**'] : []),
    isBuiltAsOne: true,
  })),
]

export interface PackageWorkspace {
  dir: string
  isBuiltAsOne: boolean
}

/** The workspace that lists the package in `dir` as a member. Go needs none of this: its commands find go.work. */
export async function findWorkspace(
  project: ProjectFiles,
  dir: string,
  manifests: string[],
): Promise<PackageWorkspace | undefined> {
  const kinds = workspaceFiles.filter((kind) => kind.manifests.some((name) => manifests.includes(name)))
  for (const top of dir === '' ? [] : ['', ...parentsOf(dir)].sort().reverse()) {
    for (const { name, members, isBuiltAsOne = false } of kinds) {
      const globs = members((await project.read(joinPath(top, name))) ?? '')
      if (!isListed(relativeTo(top, dir), globs)) continue
      const outer = isBuiltAsOne ? await findWorkspace(project, top, manifests) : undefined
      return outer ?? { dir: top, isBuiltAsOne }
    }
  }
  return undefined
}

function isListed(path: string, globs: string[]): boolean {
  const matches = (glob: string) => joinPath(glob) !== '' && picomatch.isMatch(path, joinPath(glob), { dot: true })
  const excluded = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1))
  return globs.some((glob) => !glob.startsWith('!') && matches(glob)) && !excluded.some(matches)
}

/** Those of the JavaScript packages in `siblings` that the one in `dir` depends on, each after its own dependencies. */
export async function findNeededSiblings(project: ProjectFiles, dir: string, siblings: string[]): Promise<string[]> {
  const read = async (folder: string) => parsePackageJson(await project.read(joinPath(folder, 'package.json'))) ?? {}
  const folders = new Map(await Promise.all(siblings.map(async (each) => [(await read(each)).name, each] as const)))
  const [seen, ordered] = [new Set([dir]), [] as string[]]
  const visit = async (folder: string): Promise<void> => {
    const { dependencies, devDependencies } = await read(folder)
    for (const name of [...stringEntries(dependencies).keys(), ...stringEntries(devDependencies).keys()]) {
      const needed = folders.get(name)
      if (needed === undefined || seen.has(needed)) continue
      seen.add(needed)
      await visit(needed)
      ordered.push(needed)
    }
  }
  await visit(dir)
  return ordered
}
