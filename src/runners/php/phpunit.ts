import { writeFile } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { isFile, isRealFolder, parseShell } from '../../support/index.js'
import { splitOptions, valuesOf } from '../common/arguments.js'
import { declareRunner, type RunRequest } from '../common/declare-runner.js'
import { escapeGlob, joinPath } from '../files/paths.js'
import { readRegularFile } from '../files/read.js'
import type { ProjectFiles, RunnerInvocation, Surface } from '../runner.js'
import { placeCanary, withoutCanary } from './canary.js'
import { composer, developmentPaths, frozenComposerJson, scriptAsShell } from './composer.js'
import {
  configurationForRun,
  configurationNames,
  configuredFiles,
  namesGroups,
  namesSuites,
  withLastFile,
  withoutGroups,
} from './configuration.js'
import { readPhpunitLog } from './junit-log.js'

const takesValue =
  /^(-[cd]|--(configuration|bootstrap|(exclude-)?(filter|group|testsuite)|covers|uses|test-suffix|include-path|extensions?|printer|prepend|columns|repeat|order-by|random-order-seed|default-time-limit|cache-(directory|result-file)|log-[\w-]+|testdox-(html|text|xml)|coverage-(clover|cobertura|crap4j|html|php|xml|filter|cache)|whitelist|processes|env|min))$/
const overridden =
  /^(-[cp]|--(configuration|stop-on|order-by|random-order|reverse-order|log-|no-logging|coverage|path-coverage|colors|parallel|processes|recreate-databases|compact|profile|(no-)?ansi|without-tty|env|min))/
const selects = /^--((exclude-)?(filter|testsuite|group)|covers|uses)/
const programs = [
  'vendor/bin/phpunit',
  'vendor/bin/simple-phpunit',
  'bin/phpunit',
  'tools/phpunit',
  'tools/phpunit.phar',
  'phpunit.phar',
]
const testFolders = ['tests', 'test', 'Tests']
const ownConfiguration = '.tieoff-phpunit.xml'

type Reader = ProjectFiles['read']

const isTestFile = (file: string) => /Test\.php$|\.phpt$/.test(file) && !/^(vendor|app)\//.test(file)

export const phpunit = declareRunner({
  name: 'PHPUnit',
  language: 'php',
  manifests: ['composer.json'],
  detector: composer,
  versionCommand: ['phpunit', '--version'],
  defaultCommand: 'vendor/bin/phpunit',
  commandFor({ files }) {
    const program = files.includes('composer.json') ? 'vendor/bin/phpunit' : 'phpunit'
    const folder = testFolders.find((name) => files.some((file) => file.startsWith(`${name}/`)))
    return !folder || configurationNames.some((name) => files.includes(name)) ? program : `${program} ${folder}`
  },
  installAdvice: 'PHPUnit did not start. Install PHP, and run `composer install` in `setup` or put phpunit on PATH.',
  isolation: 'none',
  canRun: (file) => /\.phpt?$/.test(file),
  isTestFile,
  async detect({ files, read }) {
    const manifest = (await read('composer.json')) ?? ''
    // Pest has PHPUnit's settings, but PHPUnit cannot run its tests.
    if (/"pestphp\/pest"\s*:/.test(manifest)) return false
    if (configurationNames.some((name) => files.includes(name))) return true
    return files.some(
      (file) => isTestFile(file) && (manifest.includes('phpunit') || testFolders.includes(file.split('/')[0] ?? '')),
    )
  },
  recognise,
  surface,
  command,
  async filtersTests({ root }, given) {
    const { xml = '', args } = await findSettings((file) => readRegularFile(join(root, file)), given)
    return namesGroups(xml) || args.some((arg) => selects.test(arg))
  },
  async amend(report, { context, reports }) {
    const xml = await readRegularFile(join(reports, 'junit.xml'))
    // PHPUnit makes the file first and fills it last. With no test, the run's own output is shown as the problem.
    return xml ? withoutCanary(readPhpunitLog(xml, context.root)) : { ...report, problems: [] }
  },
})

function recognise(words: string[]): string[] | undefined {
  const isPhp = /^php[\d.]*$/.test(posix.basename(words[0] ?? ''))
  const at = words.findIndex((word) => /^((simple-)?phpunit(\.phar)?|artisan)$/.test(posix.basename(word)))
  const [launcher, [program = '', ...args]] = [words.slice(0, Math.max(at, 0)), words.slice(at)]
  if (at < 0 || (at > 0 && !isPhp && !/^composer exec( --)?$/.test(launcher.join(' ')))) return undefined
  // PHPUnit takes PHP's settings in the same way.
  const settings = valuesOf(launcher, '-d').flatMap((setting) => ['-d', setting])
  if (!program.endsWith('artisan')) return [...settings, ...args.filter((word) => word !== '--')]
  return args[0] === 'test' ? [...settings, ...args.slice(1)] : undefined
}

/** The project's settings and arguments. Settings that are not at the top are often named only by Composer's script. */
async function findSettings(read: Reader, given: string[]) {
  const locate = async (args: string[]) => {
    const named = valuesOf(args, '-c', '--configuration').at(-1) ?? ''
    for (const path of [
      ...(named ? [joinPath(named)] : []),
      ...configurationNames.map((name) => joinPath(named, name)),
    ]) {
      const xml = await read(path)
      if (xml !== undefined) return { path, xml, args }
    }
    return { path: undefined, xml: undefined, args }
  }
  const found = await locate(given)
  if (found.path || given.length > 0) return found
  const script = parseShell(scriptAsShell(await read('composer.json'), 'test') ?? '')
  return locate(script.map(({ words }) => recognise(words)).find(Boolean) ?? [])
}

async function surface(project: ProjectFiles, invocation: RunnerInvocation): Promise<Surface> {
  const read: Reader = async (path) => (project.files.includes(path) ? project.read(path) : undefined)
  const { path = 'phpunit.xml', xml = '', args } = await findSettings(read, invocation.args)
  const configured = configuredFiles(path, xml)
  const folders = [...testFolders, 'database/factories', ...developmentPaths(await read('composer.json'))]
  const named = [path, ...valuesOf(args, '--bootstrap')].map((file) => escapeGlob(joinPath(file)))
  return {
    tests: [...folders.map((folder) => `${escapeGlob(folder)}/**`), ...configured.tests],
    settings: [...configurationNames, ...named, ...configured.settings, ...programs, 'vendor/phpunit/**'],
    mixed: [frozenComposerJson],
  }
}

async function command({ context, args: given, files, reports }: RunRequest) {
  const inTree = (path: string) => join(context.root, path)
  const { path = 'phpunit.xml', xml, args } = await findSettings((file) => readRegularFile(inTree(file)), given)
  const { words, optionsUnlike } = splitOptions(args, takesValue)
  const usual =
    words.length > 0 || namesSuites(xml ?? '') ? [] : testFolders.filter((name) => isRealFolder(inTree(name)))
  const bare = isFile(inTree('vendor/autoload.php')) ? '<phpunit bootstrap="vendor/autoload.php"/>' : '<phpunit/>'
  const [settings, paths] = files.length > 0 ? [withoutGroups(xml ?? bare), files] : [xml ?? bare, usual]
  await writeFile(
    `${reports}.xml`,
    withLastFile(configurationForRun(settings, paths.map(inTree)), placeCanary(context)),
  )
  // Its paths are relative, so it lies beside the project's. The sandbox copies it, since the tree may have a link there.
  const configuration = joinPath(posix.dirname(path), ownConfiguration)
  await context.exec(['sh', '-c', 'rm -rf "$2" && cp "$1" "$2"', 'sh', `${reports}.xml`, inTree(configuration)])

  const own = programs.find((program) => isFile(inTree(program)))
  const forced = ['-c', configuration, '--no-coverage', '--colors=never', '--log-junit', join(reports, 'junit.xml')]
  const kept = files.length > 0 ? optionsUnlike(overridden, selects) : [...optionsUnlike(overridden), ...words]
  return { argv: [...(own ? ['php', own] : ['phpunit']), ...forced, ...kept] }
}
