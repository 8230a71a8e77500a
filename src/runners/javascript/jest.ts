import { join, posix } from 'node:path'
import type { ExecContext, Runner } from '../runner.js'
import { findJavaScriptSurface } from './javascript-surface.js'
import { dependsOn, importedTestModule, javaScript, testsImport, usesTestGlobals } from './language.js'
import { findRunnerCommand, notInstalled, runWithReporter } from './run-with-reporter.js'
import { argumentsFor, nodeOptionValues, type OptionGrammar, parseArguments } from './runner-arguments.js'

const grammar: OptionGrammar = {
  valued:
    /^(-[ctw]|--(config|env|preset|filter|resolver|runner|root-dir|seed|shard|globals|haste|transform|timers|max-\w+|changed-since|cache-directory|output-file|notify-mode|prettier-path|module-name-mapper|global-(setup|teardown)|collect-coverage-from|coverage-(directory|provider|threshold)|worker-idle-memory-limit|open-handles-timeout|setup-test-framework-script-file|test-(name-pattern|timeout|runner|sequencer|environment(-options)?|results-processor|failure-exit-code)))$/,
  lists:
    /^--(reporters|roots|(select-|ignore-)?projects|setup-files(-after-env)?|snapshot-serializers|module-(directories|file-extensions|paths)|coverage-reporters|[\w-]+-patterns|test-(match|regex|path-pattern))$/,
}
const unwanted =
  /^(-[ubof]$|--(no-)?(watch|verbose|bail|ci$|coverage|collect-coverage|reporters|json|output-file|update-snapshot|notify|only-|changed-|last-commit|shard|test-(results-processor|failure-exit-code)|cache-directory|pass-with-no-tests))/
const nameFilters = /^(-t|--test-name-pattern)$/
const pathFilters = /^--(test-path-patterns?|run-tests-by-path|find-related-tests|filter)$/
const discovery = /^--(test-(match|regex|path-ignore-patterns)|roots|(select|ignore)-projects)$/
// With one file Jest would turn verbose, and then hands no test's output to a reporter.
const fixed = ['--verbose=false', '--ci', '--coverage=false', '--bail=0', '--watchman=false', '--passWithNoTests']
const jestStyle = /^\s*test[.(]|\bjest\.|\bexpect\(.*\)\.(not\.)?to[A-Z]/m
const isSettings = (file: string) => /(^|\/)jest\.config\.\w+$/.test(file)

export const jest: Runner = {
  ...javaScript,
  name: 'Jest',
  versionCommand: ['jest', '--version'],
  defaultCommand: 'jest',
  isolation: 'file',
  isImportedBy: (text) => importedTestModule(text) === '@jest/globals',
  isUsualFor: (text) => usesTestGlobals(text) && jestStyle.test(text),
  detect: async (project) =>
    project.files.some((file) => isSettings(file) && !file.includes('/')) ||
    (await dependsOn(project, 'jest')) ||
    testsImport(project, '@jest/globals'),
  // The number after `--bail` is optional, so the grammar cannot describe it.
  recognise: (words) =>
    argumentsFor('jest', words)?.filter(
      (word, at, all) => !(/^\d+$/.test(word) && /^(-b|--bail)$/.test(all[at - 1] ?? '')),
    ),
  surface(project, invocation) {
    const { operands, node, optionValues } = parseArguments(invocation.args, grammar)
    const named = optionValues(/^(-c|--config)$/).map(posix.normalize)
    return findJavaScriptSurface(project, invocation, {
      globs: ['**/jest.config.*'],
      files: project.files.filter((file) => isSettings(file) || named.includes(file)),
      key: 'jest',
      loaded: [...optionValues(/setup|teardown|env|runner|preset/), ...nodeOptionValues(node)],
      searched: [...operands, ...optionValues(/^--test-match$/)],
    })
  },
  async run(context, { args, env, startFiles }, selection) {
    const { operands, node, hasOption, optionsLike, optionsUnlike } = parseArguments(args, grammar)
    const command = await findRunnerCommand('jest', node, context)
    if (!command) return notInstalled('jest')
    const cache = `--cacheDirectory=${join(context.cache, 'jest')}`
    const start = [...command, ...optionsUnlike(unwanted, nameFilters, pathFilters, discovery)]
    return runWithReporter(context, selection, {
      env: { ...env, CI: 'true' },
      startFiles,
      filtersByName: hasOption(nameFilters),
      async prepare({ all, files, forced, folder }) {
        const own = [`--reporters=${join(folder, 'jest.cjs')}`, ...fixed, cache]
        if (all) return { argv: [...command, ...operands, ...optionsUnlike(unwanted), ...own] }
        const search = forced ? await findSearchOptions(start, context, env) : optionsLike(discovery)
        return { argv: [...start, ...search, ...own, '--runTestsByPath', ...files] }
      },
    })
  },
}

/** Jest leaves out a file that its settings don't cover, even when given its path. */
async function findSearchOptions(
  start: string[],
  context: ExecContext,
  env: Record<string, string>,
): Promise<string[]> {
  // It refuses to have both `testMatch` and `testRegex`, so the one in use is the one to override.
  const { stdout } = await context.exec([...start, '--showConfig'], { env })
  const names = /"testRegex": (?!\[\]|"")/.test(stdout) ? '--testRegex=.' : '--testMatch=**/*'
  return [names, '--roots=<rootDir>', '--testPathIgnorePatterns=/node_modules/']
}
