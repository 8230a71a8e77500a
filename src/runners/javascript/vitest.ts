import { join, posix } from 'node:path'
import picomatch from 'picomatch'
import { readRegularFile } from '../files/read.js'
import type { ExecContext, MixedFile, ProjectFiles, Runner, RunnerInvocation, Surface } from '../runner.js'
import { findJavaScriptSurface } from './javascript-surface.js'
import { dependsOn, findLocalImports, importedTestModule, javaScript, testsImport } from './language.js'
import { findRunnerCommand, notInstalled, runWithReporter } from './run-with-reporter.js'
import { argumentsFor, type OptionGrammar, parseArguments } from './runner-arguments.js'

const grammar: OptionGrammar = {
  valued:
    /^(-[crt]|--(config|root|dir|mode|project|workspace|environment|pool|exclude|reporter|output-file.*|bail|retry|shard|changed|max-\w+|min-workers|\w+-timeout|test-name-pattern|\w+\.(provider|reporter|include|exclude|reports-directory|thresholds.*|name|checker|tsconfig|seed|port)))$/,
}
const unwanted =
  /^(-[uw]$|--(no-)?(run$|watch|ui$|open|api|bail|coverage|reporter|output-file|update|changed|shard|allow-only|standalone))/
const filters = /^(-t|--test-name-pattern)$/
const isSettings = (file: string) => /(^|\/)vitest\.(config|workspace|projects)\.\w+$/.test(file)

export const vitest: Runner = {
  ...javaScript,
  name: 'Vitest',
  versionCommand: ['vitest', '--version'],
  defaultCommand: 'vitest run',
  isolation: 'file',
  isImportedBy: (text) => importedTestModule(text) === 'vitest',
  detect: async (project) =>
    project.files.some((file) => isSettings(file) && !file.includes('/')) ||
    (await dependsOn(project, 'vitest')) ||
    testsImport(project, 'vitest'),
  recognise(words) {
    const args = argumentsFor('vitest', words)
    const [command = ''] = parseArguments(args ?? [], grammar).operands
    if (/^(bench|related|list|init|typecheck)$/.test(command)) return undefined
    return /^(run|watch|dev)$/.test(command) ? args?.toSpliced(args.indexOf(command), 1) : args
  },
  surface,
  async run(context, invocation, selection) {
    const { args, env, startFiles } = invocation
    const { operands, node, hasOption, optionsUnlike } = parseArguments(args, grammar)
    const command = await findRunnerCommand('vitest', node, context)
    if (!command) return notInstalled('vitest')
    const mayHide = startFiles && (await mayHideSettings(startFiles, context))
    const job = mayHide ? { trusted: await listFrozenFiles(startFiles, invocation) } : {}
    const fixed = ['--allowOnly', '--coverage.enabled=false']
    return runWithReporter(context, selection, {
      env: { ...env, CI: 'true' },
      startFiles,
      filtersByName: hasOption(filters),
      prepare({ all, folder }) {
        const chosen = all ? [...operands, ...optionsUnlike(unwanted)] : optionsUnlike(unwanted, filters)
        return { argv: [...command, 'run', ...chosen, `--reporter=${join(folder, 'vitest.mjs')}`, ...fixed], job }
      },
    })
  },
}

async function surface(project: ProjectFiles, invocation: RunnerInvocation): Promise<Surface> {
  const { operands, optionValues } = parseArguments(invocation.args, grammar)
  const named = optionValues(/^(-c|--config|--workspace)$/).map(posix.normalize)
  const found = await findJavaScriptSurface(project, invocation, {
    globs: ['**/vitest.{config,workspace,projects}.*'],
    inherited: project.files.some((file) => /^vite(st)?\.config\./.test(file)) ? [] : ['{vite,vitest}.config.*'],
    files: [
      ...project.files.filter((file) => isSettings(file) || named.includes(file)),
      ...(await findConfigsWithTests(project)),
    ],
    loaded: optionValues(/^--environment$/),
    searched: [...operands, ...optionValues(/^--dir$/)],
  })
  return { ...found, mixed: [...found.mixed, viteConfig] }
}

async function listFrozenFiles(start: ProjectFiles, invocation: RunnerInvocation): Promise<string[]> {
  const { tests, settings } = await surface(start, invocation)
  const isFrozen = picomatch([...tests, ...settings], { dot: true })
  return start.files.filter((file) => isFrozen(file))
}

const configNames = ['js', 'mjs', 'cjs', 'ts', 'mts', 'cts'].map((ending) => `vite.config.${ending}`)
const mayHaveTestKey = /(^|[{,])\s*["']?test["']?\s*(:(?!\s*\/[^/*])|[,}])|\.test\s*=[^=]/m
const plainTestKey = /(?<![\w.$-])(["']?)test\1(?=\s*:\s*\{)/g

/** The Vite configurations that hold Vitest's settings, in themselves or in a file that they import. */
async function findConfigsWithTests(project: ProjectFiles): Promise<string[]> {
  const found: string[] = []
  for (const file of project.files.filter((path) => /(^|\/)vite\.config\.\w+$/.test(path))) {
    const parts = [file, ...(await findLocalImports(project, file)).filter((path) => !path.endsWith('.json'))]
    const texts = await Promise.all(parts.map((path) => project.read(path)))
    if (texts.some((text = '') => mayHaveTestKey.test(text))) found.push(file)
  }
  return found
}

/** Renames a `test` key that the frozen configuration didn't have, so that Vitest ignores it. */
const viteConfig: MixedFile = {
  glob: '**/vite.config.*',
  freeze(frozen, current) {
    if (frozen !== undefined && mayHaveTestKey.test(frozen)) return frozen
    return current === frozen ? current : current?.replace(plainTestKey, '$1ignoredTest$1')
  },
}

/**
 * Whether the configuration has changed in a way that could hide a `test` key from `viteConfig`.
 * A key in plain sight has been through the freeze, so the plan allows it.
 */
async function mayHideSettings(start: ProjectFiles, context: ExecContext): Promise<boolean> {
  for (const name of configNames) {
    const text = await readRegularFile(join(context.root, name))
    if (text?.match(plainTestKey)) continue
    const before = start.files.includes(name) ? await start.read(name) : undefined
    if (text !== before) return true
  }
  return false
}
