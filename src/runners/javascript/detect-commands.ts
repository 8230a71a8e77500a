import { type ProgramLaunch, resolveLaunches } from '../commands/launches.js'
import { parsePackageJson, stringEntries } from '../files/package-json.js'
import { joinPath } from '../files/paths.js'
import type { CommandDetector } from '../runner.js'
import { findPackageManager, installWithoutManager, locks } from './package-manager.js'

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
  async commands(folder, { isInstalled, project, dir, workspace }) {
    const manifest = parsePackageJson(await folder.read('package.json')) ?? {}
    const scripts = stringEntries(manifest.scripts)
    const top = workspace === undefined ? undefined : await project.read(joinPath(workspace, 'package.json'))
    const manager = await findPackageManager(folder, top)
    const isMissing = manager.name !== 'npm' && !isInstalled(manager.name)
    const needsPackages =
      ['dependencies', 'devDependencies', 'workspaces'].some((key) => Object.keys(manifest[key] ?? {}).length > 0) ||
      folder.files.some((file) => Object.hasOwn(locks, file) || file === 'pnpm-workspace.yaml') ||
      isMissing

    const texts = new Map<string, string>()
    for (const name of ['build', ...checkScripts.flat()].filter((each) => scripts.has(each))) {
      const reached = scriptsBehind(await resolveLaunches(`npm run ${name}`, project, dir))
      texts.set(name, [withCalled(name, scripts), ...reached].join('\n'))
    }
    const canRun = (name: string) => {
      const text = texts.get(name) ?? ''
      const callsMissing = ['pnpm', 'yarn', 'bun'].some(
        (other) => other !== manager.name && text.split(/[\s;&|]+/).includes(other) && !isInstalled(other),
      )
      return scripts.has(name) && !unfit.test(text) && !callsMissing
    }
    // npm finds the manager in node_modules from any folder of a workspace.
    const throughNpm = manager.isPlugAndPlay ? 'npm exec --no -- yarn' : 'npm'
    const run = (name: string) => `${isMissing ? throughNpm : manager.name} run ${name}`
    const chosen = checkScripts.flatMap((names) => names.find(canRun) ?? [])
    return {
      setup: needsPackages ? (isMissing ? installWithoutManager(manager) : manager.install) : undefined,
      build: canRun('build') ? run('build') : undefined,
      always: chosen.map(run),
    }
  },
}

/** The scripts that lead to these launches, in whichever package. */
function scriptsBehind(launches: ProgramLaunch[]): string[] {
  return launches.flatMap(({ via, members, inner = [] }) => [
    ...via.map(({ text }) => text),
    ...scriptsBehind(members?.flat() ?? inner),
  ])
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
