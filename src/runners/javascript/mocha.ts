import { join, posix } from 'node:path'
import type { Runner } from '../runner.js'
import { findJavaScriptSurface } from './javascript-surface.js'
import { dependsOn, importedTestModule, javaScript, usesTestGlobals } from './language.js'
import { findRunnerCommand, notInstalled, runWithReporter } from './run-with-reporter.js'
import { argumentsFor, nodeOptionValues, type OptionGrammar, parseArguments } from './runner-arguments.js'

const grammar: OptionGrammar = {
  valued:
    /^(-[RrOgfjnstu]|--(reporter(-options?)?|require|import|loader|config|package|opts|compilers|file|spec|ignore|exclude|extension|f?grep|globals?|jobs|node-option|retries|slow|timeouts?|ui|watch-(files|ignore|extensions)))$/,
}
const unwanted =
  /^(-[RObwpj]$|--(no-)?(reporter|bail|watch|parallel|jobs|forbid-only|dry-run|fail-zero|pass-on-failing))/
const filters = /^(-[gfi]|--(f?grep|invert))$/
const fixed = ['--reporter', 'dot', '--no-parallel', '--no-watch']
const isSettings = (file: string) => /^\.mocharc\.\w+$|^test\/mocha\.opts$/.test(file)

export const mocha: Runner = {
  ...javaScript,
  name: 'Mocha',
  versionCommand: ['mocha', '--version'],
  defaultCommand: 'mocha',
  isolation: 'none',
  isImportedBy: (text) => importedTestModule(text) === 'mocha',
  isUsualFor: usesTestGlobals,
  detect: async (project) => project.files.some(isSettings) || dependsOn(project, 'mocha'),
  // Mocha has a `--node-option` of its own, whose value has no hyphens.
  recognise(words) {
    const shorten = (word: string) => (word.startsWith('--node-option=') ? ['-n', word.replace(/^.*?=/, '')] : word)
    return argumentsFor('mocha', words.flatMap(shorten))
  },
  surface(project, invocation) {
    const { operands, node, optionValues } = parseArguments(invocation.args, grammar)
    const named = optionValues(/^--(config|opts)$/).map(posix.normalize)
    return findJavaScriptSurface(project, invocation, {
      globs: ['.mocharc.*'],
      inherited: ['.mocharc.*'],
      files: project.files.filter((file) => isSettings(file) || named.includes(file)),
      key: 'mocha',
      loaded: [...optionValues(/^(-r|--(require|import|loader|file))$/), ...nodeOptionValues(node)],
      searched: [...operands, ...optionValues(/^--spec$/)],
    })
  },
  async run(context, { args, env, startFiles }, selection) {
    const { operands, node, hasOption, optionsUnlike } = parseArguments(args, grammar)
    const command = await findRunnerCommand('mocha', node, context)
    if (!command) return notInstalled('mocha')
    return runWithReporter(context, selection, {
      env: { ...env, CI: 'true' },
      startFiles,
      filtersByName: hasOption(filters),
      prepare({ all, forced, folder }) {
        const hook = join(folder, 'mocha.cjs')
        // Mocha stops when it finds no file of its own, before the hook can add the selected ones.
        const specs = forced ? [hook] : operands
        const own = optionsUnlike(unwanted, ...(all ? [] : [filters]))
        return { argv: [...command, ...specs, ...own, '--require', hook, ...fixed] }
      },
    })
  },
}
