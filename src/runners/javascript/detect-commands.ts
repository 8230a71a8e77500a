import { parsePackageJson, stringEntries } from '../files/package-json.js'
import type { CommandDetector, ProjectFiles } from '../runner.js'

const locks = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
  'package-lock.json': 'npm',
  'npm-shrinkwrap.json': 'npm',
}
/** Of each row, the first script that exists and can run is taken. */
const checkScripts = [
  ['lint:check', 'lint'],
  ['format:check', 'fmt:check'],
  ['typecheck', 'type-check', 'check-types', 'check:types', 'test:types', 'types'],
]
/** These rewrite files, never end, or need the network. */
const unfit =
  /--(fix|write|watch(All)?)(?![\w=-])|prettier.* -w\b|\b(npx (-y|--yes)|dlx|audit|docker|playwright|cypress)\b/

export const javaScriptDetector: CommandDetector = {
  manifests: ['package.json'],
  standsAlone: ({ files }) => files.some((file) => Object.hasOwn(locks, file)),
  async commands(folder, { isInstalled }) {
    const manifest = parsePackageJson(await folder.read('package.json')) ?? {}
    const scripts = stringEntries(manifest.scripts)
    const [, named, version] = /^(npm|pnpm|yarn|bun)@([\d.]+)/.exec(String(manifest.packageManager)) ?? []
    const locked = Object.entries(locks).flatMap(([file, manager]) => (folder.files.includes(file) ? manager : []))
    const manager = named ?? locked[0] ?? (folder.files.includes('pnpm-workspace.yaml') ? 'pnpm' : 'npm')
    const isBerry =
      manager === 'yarn' && (folder.files.includes('.yarnrc.yml') || Number.parseInt(version ?? '1', 10) > 1)
    const isMissing = manager !== 'npm' && !isInstalled(manager)
    // What npx fetches for the setup is not there when checks run.
    const fetched = isBerry
      ? `-p @yarnpkg/cli-dist@${version ?? 4} yarn`
      : `${manager}@${version ?? (await findMajorVersion(manager, folder))}`
    const program = isMissing ? `npx --yes ${fetched}` : manager
    const frozen = locked.includes(manager) ? (isBerry ? ' --immutable' : ' --frozen-lockfile') : ''
    const npm = frozen ? 'npm ci' : 'npm install --no-package-lock'
    const needsPackages =
      ['dependencies', 'devDependencies', 'workspaces'].some((key) => Object.keys(manifest[key] ?? {}).length > 0) ||
      locked.length > 0 ||
      folder.files.includes('pnpm-workspace.yaml')

    const canRun = (name: string) => {
      const text = withCalled(name, scripts)
      const callsMissing = ['pnpm', 'yarn', 'bun'].some(
        (other) => text.split(/[\s;&|]+/).includes(other) && !isInstalled(other),
      )
      const needsManager = isMissing && (isBerry || /\b(turbo|nx|lerna) /.test(text))
      return scripts.has(name) && !unfit.test(text) && !callsMissing && !needsManager
    }
    const run = (name: string) => `${isMissing ? 'npm' : manager} run ${name}`
    const chosen = checkScripts.flatMap((names) => names.find(canRun) ?? [])
    return {
      setup: needsPackages ? (manager === 'npm' ? npm : `${program} install${frozen}`) : undefined,
      build: canRun('build') ? run('build') : undefined,
      always: chosen.map(run),
    }
  },
}

/** The version that wrote the lock file, since a newer one may refuse it. */
async function findMajorVersion(manager: string, folder: ProjectFiles): Promise<string> {
  if (manager !== 'pnpm') return '1'
  const lockVersion = /^lockfileVersion: '?(\d+)/.exec((await folder.read('pnpm-lock.yaml')) ?? '')?.[1] ?? ''
  return { 5: '7', 6: '8' }[lockVersion] ?? '10'
}

/** A script's text, with that of every script that it may call, even from inside quotes as in `concurrently 'npm run a'`. */
function withCalled(name: string, scripts: Map<string, string>): string {
  const names = new Set([name])
  for (const caller of names) {
    const text = scripts.get(caller) ?? ''
    const words = /\b(npm|pnpm|yarn|bun|run-[sp])\b/.test(text) ? text.split(/[\s;&|"']+/) : []
    const isCalled = (other: string) =>
      words.some((word) => (word.endsWith('*') ? other.startsWith(word.replace(/\*+$/, '')) : word === other))
    for (const other of scripts.keys())
      if (isCalled(other) || [`pre${caller}`, `post${caller}`].includes(other)) names.add(other)
  }
  return [...names].map((each) => scripts.get(each) ?? '').join('\n')
}
