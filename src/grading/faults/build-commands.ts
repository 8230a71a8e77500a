import { posix } from 'node:path'
import { quote } from 'shell-quote'
import { joinPath, type ProjectFiles, parsePackageJson } from '../../runners/index.js'
import { parentsOf } from '../../support/index.js'

/** A command that may make files. */
export interface BuildCommand {
  folder: string
  command: string
}

const buildScript =
  /^(build|compile|bundle|gen|generate|codegen|prepare|prepack|postinstall|pretest|prestart)(:(?!.*watch)|$)/
const bundler = /^(?!.*watch)(npx )?(tsc|tsup|esbuild|rollup|webpack|babel|swc|protoc)\b/
const interpreters = { sh: 'sh', js: 'node', mjs: 'node', cjs: 'node', py: 'python3' }
/** Scripts that serve, test, remove or send things are never run on a guess. */
const makesNothing =
  /(^|:|^pre|^post)(start|dev|serve|preview|watch|test|lint|clean|deploy|publish|release|upload|push|migrate)/
const staysUp = /\b(watch|serve|nodemon|deploy|publish)\b|\s-w\b/

const wordsOf = (text = '') => (text.match(/[\w@./-]+/g) ?? []).map((word) => word.replace(/^\.\/|\/$/g, ''))

/**
 * The project's own ways to build, in the folders around these paths. A guess is a package script of another name
 * that mentions one of the paths, or a folder above it.
 */
export async function findBuildCommands(
  project: ProjectFiles,
  paths: string[],
): Promise<Record<'builds' | 'guesses', BuildCommand[]>> {
  const [builds, guesses]: [BuildCommand[], BuildCommand[]] = [[], []]
  for (const folder of new Set(paths.flatMap((path) => ['', ...parentsOf(path)]))) {
    const read = (name: string) => project.read(joinPath(folder, name))
    const has = (name: string) => project.files.includes(joinPath(folder, name))
    const scripts = Object.entries(parsePackageJson(await read('package.json'))?.scripts ?? {})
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
    const places = paths.flatMap((path) => [...parentsOf(path), path]).map((path) => posix.relative(folder, path))
    for (const [name, command] of scripts) {
      if (building.some(([other]) => other === name) || makesNothing.test(name) || staysUp.test(String(command)))
        continue
      const texts = [String(command), ...(await Promise.all(wordsOf(String(command)).filter(has).map(read)))]
      if (texts.flatMap(wordsOf).some((word) => places.includes(word)))
        guesses.push({ folder, command: quote(['npm', 'run', name]) })
    }
  }
  return { builds, guesses }
}
