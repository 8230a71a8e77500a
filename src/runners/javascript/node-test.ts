import { join, posix } from 'node:path'
import { expandGlob } from '../files/paths.js'
import type { Runner } from '../runner.js'
import { findJavaScriptSurface } from './javascript-surface.js'
import { importedTestModule, javaScript, testsImport, usesTestGlobals } from './language.js'
import { findInstalledPackage, notInstalled, runWithReporter } from './run-with-reporter.js'
import { nodeGrammar, parseArguments } from './runner-arguments.js'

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
    const { operands, optionValues } = parseArguments(invocation.args, nodeGrammar)
    const settings = ['node.config.json', ...optionValues(/config-file$/)]
    return findJavaScriptSurface(project, invocation, {
      globs: ['node.config.json'],
      files: project.files.filter((file) => settings.map(posix.normalize).includes(file)),
      loaded: [...optionValues(loaders), ...optionValues(/^--(test-global-setup|env-file)/)],
      searched: operands,
    })
  },
  async run(context, { args, env, startFiles }, selection) {
    const { operands, hasOption, optionValues, optionsUnlike } = parseArguments(args, nodeGrammar)
    const named = optionValues(loaders).map((specifier) => specifier.split('/')[0] ?? '')
    const absent = named.find(
      (name) => /^(tsx|ts-node|jiti|tsimp|esbuild-register)$/.test(name) && !findInstalledPackage(name, context),
    )
    if (absent) return notInstalled(absent)
    const [tsconfig] = optionValues(/^--tsconfig$/)
    // Older Node has no way to run TypeScript, so a project that has tsx means it to be used.
    const needsTsx =
      args.length === 0 &&
      selection.files.some((file) => /\.[cm]?tsx?$/.test(file)) &&
      findInstalledPackage('tsx', context)
    return runWithReporter(context, selection, {
      env: {},
      startFiles,
      filtersByName: hasOption(filters),
      oldNodeAdvice:
        'The Node on PATH is too old to report on node:test. Put Node 18.15 or later there, or give `suite` and the checks commands that run each file with `node`.',
      prepare: ({ all, folder }) => ({
        argv: ['node', join(folder, 'node-test.cjs')],
        job: {
          env: { ...(tsconfig && { TSX_TSCONFIG_PATH: tsconfig }), ...env },
          options: needsTsx ? ['--import', 'tsx'] : optionsUnlike(unwanted, ...(all ? [] : [filters])),
          paths: operands.length > 0 ? operands.flatMap((path) => [path, ...expandGlob(context.root, path)]) : ['.'],
          // These options would leave the canary out of the report.
          plants: !(all && hasOption(filters)) && !hasOption(/^--test-force-exit$/),
          concurrency: Number(optionValues(/^--test-concurrency$/).at(-1)),
          globalSetup: optionValues(/^--test-global-setup$/).at(-1),
        },
      }),
    })
  },
}
