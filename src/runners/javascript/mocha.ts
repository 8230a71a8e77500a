import { join, posix } from 'node:path'
import type { Runner } from '../runner.js'
import { findRunnerCommand, notInstalled } from './install.js'
import { dependsOn } from './javascript-files.js'
import { findJavaScriptSurface } from './javascript-surface.js'
import { importedTestModule, javaScript, usesTestGlobals } from './language.js'
import { runWithReporter } from './run-with-reporter.js'
import {
  argumentsFor,
  nodeOptionValues,
  type OptionGrammar,
  optionValues,
  parseArguments,
  wordsWithout,
} from './runner-arguments.js'

const grammar: OptionGrammar = {
  valued:
    /^(-[RrOgfjnstu]|--(reporter(-options?)?|require|import|loader|config|package|opts|compilers|file|spec|ignore|exclude|extension|f?grep|globals?|jobs|node-option|retries|slow|timeouts?|ui|watch-(files|ignore|extensions)))$/,
}
const unwanted =
  /^(-[RObwpj]$|--(no-)?(reporter|bail|watch|parallel|jobs|forbid-only|dry-run|fail-zero|pass-on-failing))/
const filters = /^(-[gfi]|--(f?grep|invert))$/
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
  recognise: (words) =>
    argumentsFor(
      'mocha',
      words.flatMap((word) => (word.startsWith('--node-option=') ? ['-n', word.replace(/^.*?=/, '')] : word)),
    ),
  surface(project, invocation) {
    const { options, operands, node } = parseArguments(invocation.args, grammar)
    const named = optionValues(options, /^--(config|opts)$/).map(posix.normalize)
    return findJavaScriptSurface(project, invocation, {
      globs: ['.mocharc.*'],
      inherited: ['.mocharc.*'],
      files: project.files.filter((file) => isSettings(file) || named.includes(file)),
      key: 'mocha',
      loaded: [...optionValues(options, /^(-r|--(require|import|loader|file))$/), ...nodeOptionValues(node)],
      searched: [...operands, ...optionValues(options, /^--spec$/)],
    })
  },
  async run(context, { args, env, startFiles }, selection) {
    const { options, operands, node } = parseArguments(args, grammar)
    const command = await findRunnerCommand('mocha', node, context)
    if (!command) return notInstalled('mocha')
    return runWithReporter(context, selection, {
      env: { ...env, CI: 'true' },
      startFiles,
      filtersByName: options.some(({ name }) => filters.test(name)),
      prepare({ all, forced, folder }) {
        const hook = join(folder, 'mocha.cjs')
        // Mocha stops when it finds no file of its own, before the hook can add the selected ones.
        const specs = forced ? [hook] : operands
        const own = wordsWithout(options, unwanted, ...(all ? [] : [filters]))
        return {
          argv: [...command, ...specs, ...own, '--require', hook, '--reporter', 'dot', '--no-parallel', '--no-watch'],
        }
      },
    })
  },
}
