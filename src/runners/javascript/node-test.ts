import { join, posix } from 'node:path'
import { expandGlob } from '../files/globs.js'
import type { Runner } from '../runner.js'
import { findInstalledPackage, notInstalled } from './install.js'
import { testsImport } from './javascript-files.js'
import { findJavaScriptSurface } from './javascript-surface.js'
import { importedTestModule, javaScript, usesTestGlobals } from './language.js'
import { runWithReporter } from './run-with-reporter.js'
import { nodeGrammar, optionValues, parseArguments, wordsWithout } from './runner-arguments.js'

const unwanted =
  /^--(test$|watch|tsconfig|(experimental-)?test-(reporter|coverage|isolation|only|update-snapshots|shard|rerun-failures|concurrency|global-setup))/
const filters = /^--test-(name|skip)-pattern$/
const loaders = /^(-r|--(require|import|loader|experimental-loader))$/

export const nodeTest: Runner = {
  ...javaScript,
  name: 'node:test',
  versionCommand: ['node', '--version'],
  defaultCommand: 'node --test',
  isolation: 'file',
  isImportedBy: (text) => importedTestModule(text) === 'node:test',
  isUsualFor: (text) => !usesTestGlobals(text),
  detect: (project) => testsImport(project, 'node:test'),
  recognise([first = '', ...args]) {
    const program = posix.basename(first)
    if (!/^(node|tsx)$/.test(program) || !args.includes('--test')) return undefined
    // After a script's name, `--test` is that script's business.
    if (parseArguments(args.slice(0, args.indexOf('--test')), nodeGrammar).operands.length > 0) return undefined
    return [...(program === 'tsx' ? ['--import', 'tsx'] : []), ...args.filter((word) => word !== '--test')]
  },
  surface(project, invocation) {
    const { options, operands } = parseArguments(invocation.args, nodeGrammar)
    const settings = ['node.config.json', ...optionValues(options, /config-file$/)]
    return findJavaScriptSurface(project, invocation, {
      globs: ['node.config.json'],
      files: project.files.filter((file) => settings.map(posix.normalize).includes(file)),
      loaded: [...optionValues(options, loaders), ...optionValues(options, /^--(test-global-setup|env-file)/)],
      searched: operands,
    })
  },
  async run(context, { args, env, startFiles }, selection) {
    const { options, operands } = parseArguments(args, nodeGrammar)
    const named = optionValues(options, loaders).map((specifier) => specifier.split('/')[0] ?? '')
    const absent = named.find(
      (name) => /^(tsx|ts-node|jiti|tsimp|esbuild-register)$/.test(name) && !findInstalledPackage(name, context),
    )
    if (absent) return notInstalled(absent)
    const [tsconfig] = optionValues(options, /^--tsconfig$/)
    // Older Node has no way to run TypeScript, so a project that has tsx means it to be used.
    const needsTsx =
      args.length === 0 &&
      selection.files.some((file) => /\.[cm]?tsx?$/.test(file)) &&
      findInstalledPackage('tsx', context)
    return runWithReporter(context, selection, {
      env: {},
      startFiles,
      filtersByName: options.some(({ name }) => filters.test(name)),
      prepare: ({ all, folder }) => ({
        argv: ['node', join(folder, 'node-test.cjs')],
        job: {
          env: { ...(tsconfig && { TSX_TSCONFIG_PATH: tsconfig }), ...env },
          options: needsTsx ? ['--import', 'tsx'] : wordsWithout(options, unwanted, ...(all ? [] : [filters])),
          paths: operands.length > 0 ? operands.flatMap((path) => [path, ...expandGlob(context.root, path)]) : ['.'],
          // These options would leave the canary out of the report.
          plants: !options.some(({ name }) => (all && filters.test(name)) || name === '--test-force-exit'),
          concurrency: Number(optionValues(options, /^--test-concurrency$/).at(-1)),
          globalSetup: optionValues(options, /^--test-global-setup$/).at(-1),
        },
      }),
    })
  },
}
