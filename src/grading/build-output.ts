import { existsSync } from 'node:fs'
import { join, posix } from 'node:path'
import { quote } from 'shell-quote'
import { SetupFailed } from '../environment/install.js'
import { parsePackage } from '../runners/commands/package-scripts.js'
import type { Project } from '../runners/runner.js'
import { joinPath } from '../runners/tree.js'
import type { Files } from '../store/files.js'
import { parentsOf } from '../support/paths.js'
import type { Grader } from './assignment.js'
import { projectOf } from './project.js'
import { Stage } from './stage.js'

const limitMs = 10 * 60_000
const buildScript =
  /^(build|compile|bundle|gen|generate|codegen|prepare|prepack|postinstall|pretest|prestart)(:(?!.*watch)|$)/
const bundler = /^(?!.*watch)(npx )?(tsc|tsup|esbuild|rollup|webpack|babel|swc|protoc)\b/
const interpreters = { sh: 'sh', js: 'node', mjs: 'node', cjs: 'node', py: 'python3' }
const outputFolders = ['dist', 'build', 'out', 'target', 'generated', '.next', '.output']

/** Those of `paths` that appear when a tree is installed and built, by the plan's commands and by the project's own. */
export async function buildOutputAmong(grader: Grader, files: Files, paths: string[]): Promise<Set<string>> {
  const { setup, build, checkTimeoutMs = limitMs } = grader.chain.settings
  const builds = await buildsFor(projectOf(grader.host.store, files), paths)
  if (paths.length === 0 || (!setup && !build && builds.length === 0)) return new Set()
  const stage = new Stage(grader, files, files, checkTimeoutMs, { guarded: [], withGit: false })
  try {
    return await stage.enter(async (site) => {
      const assumed: string[] = []
      for (const { folder, command } of builds) {
        const { code } = await site.exec(['/bin/sh', '-c', command], { cwd: join(site.root, folder) })
        // The build may need a tool or the network, which checks lack. Then its usual folders are taken on trust.
        if (code !== 0) assumed.push(...outputFolders.map((name) => `${joinPath(folder, name)}/`))
      }
      const isMade = (path: string) => existsSync(join(site.root, path)) || assumed.some((top) => path.startsWith(top))
      return new Set(paths.filter(isMade))
    })
  } catch (error) {
    // The step fails for that already.
    if (error instanceof SetupFailed) return new Set(paths)
    throw error
  }
}

/** The project's own ways to build, in the folders around these paths. */
async function buildsFor(project: Project, paths: string[]): Promise<{ folder: string; command: string }[]> {
  const builds = []
  for (const folder of new Set(paths.flatMap((path) => ['', ...parentsOf(path)]))) {
    const read = (name: string) => project.read(joinPath(folder, name))
    const has = (name: string) => project.files.includes(joinPath(folder, name))
    const scripts = Object.entries(parsePackage(await read('package.json'))?.scripts ?? {})
    const building = scripts.filter(([name, command]) => buildScript.test(name) || bundler.test(String(command)))
    const makefile = (await read('Makefile')) ?? ''
    const targets = [...makefile.matchAll(/^([\w./-]+)\s*:(?!=)/gm)].map(([, target = '']) => target)
    const isWanted = (target: string) =>
      target === 'all' || buildScript.test(target) || paths.includes(joinPath(folder, target))
    const hasGo = paths.some((path) => posix.extname(path) === '.go') && has('go.mod')
    const commands = [
      ...building.map(([name]) => quote(['npm', 'run', name])),
      ...(building.length === 0 && has('tsconfig.json') ? ['npx --no-install tsc'] : []),
      ...Object.entries(interpreters).flatMap(([extension, program]) =>
        [`build.${extension}`, `scripts/build.${extension}`].filter(has).map((script) => `${program} ${script}`),
      ),
      ...targets.filter(isWanted).map((target) => quote(['make', target])),
      ...(hasGo ? ['go generate ./...'] : []),
    ]
    builds.push(...commands.map((command) => ({ folder, command })))
  }
  return builds
}
