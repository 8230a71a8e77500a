import { parsePackageJson } from '../files/package-json.js'
import { valueAt } from '../files/toml.js'
import type { ProjectFiles } from '../runner.js'

export const locks = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
  'package-lock.json': 'npm',
  'npm-shrinkwrap.json': 'npm',
}

const settingsFiles = { 'pnpm-workspace.yaml': 'pnpm', 'bunfig.toml': 'bun', '.bun-version': 'bun' }

export interface PackageManager {
  name: string
  hasLock: boolean
  /** The command that installs the project's packages. */
  install: string
  /** The package on npm that holds the manager's program, with its version. */
  source: string
  /** Whether packages are found through Yarn's Plug'n'Play, and not in node_modules. */
  isPlugAndPlay: boolean
}

/** The manager that the project names, else that of its lock file or settings. A workspace names it in `topManifest`. */
export async function findPackageManager(folder: ProjectFiles, topManifest?: string): Promise<PackageManager> {
  const manifest = parsePackageJson(topManifest ?? (await folder.read('package.json'))) ?? {}
  const stated = manifest.packageManager ?? valueAt(manifest, ['devEngines', 'packageManager', 'name'])
  const [, named, version] = /^(npm|pnpm|yarn|bun)(?:@([\d.]+(?:-[\w.]+)?)|$)/.exec(String(stated)) ?? []
  const locked = Object.entries(locks).flatMap(([file, manager]) => (folder.files.includes(file) ? manager : []))
  const hinted = Object.entries(settingsFiles).find(([file]) => folder.files.includes(file))?.[1]
  const name = named ?? locked[0] ?? hinted ?? 'npm'
  const hasLock = locked.includes(name)
  const source = `${name}@${version ?? (await findMajorVersion(name, folder))}`
  const usual = { name, hasLock, source, isPlugAndPlay: false }
  if (name === 'npm') return { ...usual, install: hasLock ? 'npm ci' : 'npm install --no-package-lock' }

  const yarnSettings = await folder.read('.yarnrc.yml')
  const isBerryLock = /^__metadata:/m.test((await folder.read('yarn.lock')) ?? '')
  const isBerry = version ? Number.parseInt(version, 10) > 1 : yarnSettings !== undefined || isBerryLock
  if (name !== 'yarn' || !isBerry) return { ...usual, install: `${name} install${hasLock ? ' --frozen-lockfile' : ''}` }
  return {
    ...usual,
    install: `yarn install${hasLock ? ' --immutable' : ''}`,
    source: `@yarnpkg/cli-dist@${version ?? 4}`,
    isPlugAndPlay: !/^nodeLinker:\s*["']?(node-modules|pnpm)/m.test(yarnSettings ?? ''),
  }
}

/** The version that wrote the lock file, since a newer one may refuse it. */
async function findMajorVersion(manager: string, folder: ProjectFiles): Promise<string> {
  if (manager !== 'pnpm') return '1'
  const lockVersion = /^lockfileVersion: '?(\d+)/.exec((await folder.read('pnpm-lock.yaml')) ?? '')?.[1] ?? ''
  return { 5: '7', 6: '8' }[lockVersion] ?? '10'
}

/**
 * Installs with a manager that this machine lacks. What npx fetches is gone afterwards, so the manager also goes into
 * node_modules, where scripts, tests and the agent find it. That comes last, since an install may clear the folder.
 */
export function installWithoutManager({ name, install, source }: PackageManager): string {
  return [
    `npx --yes ${source.startsWith('@') ? `-p ${source} ${install}` : install.replace(name, source)}`,
    `npm install --global --prefix node_modules/.tools ${source}`,
    '(mkdir -p node_modules/.bin && cd node_modules/.bin && ln -sf ../.tools/bin/* .)',
  ].join(' && ')
}
