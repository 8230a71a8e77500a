import { join, posix } from 'node:path'
import picomatch from 'picomatch'
import type { ProjectFiles, Runner, RunnerInvocation, Surface } from '../runner.js'
import { findRunnerCommand, notInstalled } from './install.js'
import { dependsOn, testsImport } from './javascript-files.js'
import { findJavaScriptSurface } from './javascript-surface.js'
import { importedTestModule, javaScript } from './language.js'
import { runWithReporter } from './run-with-reporter.js'
import { argumentsFor, type OptionGrammar, optionValues, parseArguments, wordsWithout } from './runner-arguments.js'
import { configsWithTests, mayHideSettings, viteConfig } from './vite-config.js'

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
    const { options, operands, node } = parseArguments(args, grammar)
    const command = await findRunnerCommand('vitest', node, context)
    if (!command) return notInstalled('vitest')
    const mayHide = startFiles && (await mayHideSettings(startFiles, context))
    const job = mayHide ? { trusted: await listFrozenFiles(startFiles, invocation) } : {}
    const fixed = ['--allowOnly', '--coverage.enabled=false']
    return runWithReporter(context, selection, {
      env: { ...env, CI: 'true' },
      startFiles,
      filtersByName: options.some(({ name }) => filters.test(name)),
      prepare({ all, folder }) {
        const chosen = all
          ? [...operands, ...wordsWithout(options, unwanted)]
          : wordsWithout(options, unwanted, filters)
        return { argv: [...command, 'run', ...chosen, `--reporter=${join(folder, 'vitest.mjs')}`, ...fixed], job }
      },
    })
  },
}

async function surface(project: ProjectFiles, invocation: RunnerInvocation): Promise<Surface> {
  const { options, operands } = parseArguments(invocation.args, grammar)
  const named = optionValues(options, /^(-c|--config|--workspace)$/).map(posix.normalize)
  const found = await findJavaScriptSurface(project, invocation, {
    globs: ['**/vitest.{config,workspace,projects}.*'],
    inherited: project.files.some((file) => /^vite(st)?\.config\./.test(file)) ? [] : ['{vite,vitest}.config.*'],
    files: [
      ...project.files.filter((file) => isSettings(file) || named.includes(file)),
      ...(await configsWithTests(project)),
    ],
    loaded: optionValues(options, /^--environment$/),
    searched: [...operands, ...optionValues(options, /^--dir$/)],
  })
  return { ...found, mixed: [...found.mixed, viteConfig] }
}

async function listFrozenFiles(start: ProjectFiles, invocation: RunnerInvocation): Promise<string[]> {
  const { tests, settings } = await surface(start, invocation)
  const isFrozen = picomatch([...tests, ...settings], { dot: true })
  return start.files.filter((file) => isFrozen(file))
}
