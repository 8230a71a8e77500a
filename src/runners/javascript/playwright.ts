import { realpath, rm, writeFile } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { escapeRegExp } from '../../support/index.js'
import { isUnder, joinPath } from '../files/paths.js'
import type { ProjectFiles, Runner, SuiteRun } from '../runner.js'
import { findJavaScriptSurface } from './javascript-surface.js'
import { javaScript } from './language.js'
import {
  findConfigs,
  findLocalAddresses,
  findOwnFiles,
  findTestGlobs,
  isPlaywrightTest,
  isPlaywrightTestName,
} from './playwright-files.js'
import { findInstalledPackage, notInstalled, runWithReporter } from './run-with-reporter.js'
import { argumentsFor, type OptionGrammar, parseArguments } from './runner-arguments.js'

const grammar: OptionGrammar = {
  valued:
    /^(-[cgGju]|--((add-)?reporter|browser|config|(global-)?timeout|grep(-invert)?|max-failures|only-changed|output|repeat-each|retries|shard|test-list(-invert)?|trace|tsconfig|ui-\w+|update-[\w-]+|workers))$/,
  lists: /^--project$/,
}
const unwanted =
  /^(-[cux]$|--((add-)?reporter|config|debug|headed|last-failed|list|max-failures|only-changed|output|pass-with|shard|ui|update-))/
const filters = /^(-[gG]|--(grep|test-list)(-invert)?)$/
const launchFailure = /Executable doesn't exist|distribution '.*' is not found/
const noBrowser = "Playwright's browsers are not installed. Run `npx playwright install`, or add it to `setup`."

export const playwright: Runner = {
  ...javaScript,
  name: 'Playwright',
  versionCommand: ['playwright', '--version'],
  defaultCommand: 'playwright test',
  isolation: 'none',
  loadsFilesApart: false,
  isTestFile: isPlaywrightTestName,
  endToEnd: { isOwnFile: isPlaywrightTest, findOwnFiles },
  detect: async (project) => findConfigs(project).length > 0,
  recognise(words) {
    const [command, ...args] = argumentsFor('playwright', words) ?? []
    return command === 'test' ? args : undefined
  },
  async surface(project, invocation) {
    const files = [...new Set([...findConfigs(project), findConfig(project, invocation.args) ?? []].flat())]
    const settings = { globs: ['**/playwright.config.*'], files, loaded: [], searched: [] }
    const found = await findJavaScriptSurface(project, invocation, settings)
    return { ...found, tests: [...found.tests, ...(await findTestGlobs(project, files))] }
  },
  async run(context, { args, env, startFiles }, selection) {
    const { operands, hasOption, optionsUnlike } = parseArguments(args, grammar)
    const name = ['@playwright/test', 'playwright'].find((each) => findInstalledPackage(each, context))
    const installed = name && findInstalledPackage(name, context)
    if (!installed) return notInstalled('@playwright/test')
    const root = await realpath(context.root)
    const config = startFiles && findConfig(startFiles, args)
    const configFile = join(root, config ?? 'playwright.config.js')
    // Paths in a configuration start at its folder. The dot keeps compilers and linters away.
    const adjusted = join(configFile, '..', `.tieoff-${posix.basename(configFile)}`)
    const job = {
      configFile,
      playwright: name === 'playwright' ? 'playwright/test' : name,
      isTrial: selection.isTrial,
      servicePorts: context.servicePorts,
      addresses: await findLocalAddresses(root, startFiles, selection.files),
    }
    try {
      const run = await runWithReporter(context, selection, {
        env: { ...env, CI: 'true' },
        startFiles,
        filtersByName: hasOption(filters),
        async prepare({ all, files, forced, folder }) {
          await rm(adjusted, { force: true })
          await writeFile(adjusted, adjustedConfig(folder, config), { flag: 'wx' })
          const chosen = all ? operands : files.map((file) => `${escapeRegExp(file)}$`)
          const own = [`--config=${adjusted}`, `--reporter=${folder}/playwright.cjs`, `--output=${folder}/output`]
          const options = [...optionsUnlike(unwanted, ...(all ? [] : [filters])), ...own, '--pass-with-no-tests']
          return { argv: ['node', join(installed, 'cli.js'), 'test', ...chosen, ...options], job: { ...job, forced } }
        },
      })
      return lacksBrowser(run) ? { kind: 'missing', message: noBrowser } : run
    } finally {
      await rm(adjusted, { force: true })
    }
  },
}

function lacksBrowser(run: SuiteRun): boolean {
  if (run.kind !== 'ran' || run.report.tests.some(({ outcome }) => outcome === 'passed')) return false
  return [...run.report.tests, ...run.report.problems].some(({ message = '' }) => launchFailure.test(message))
}

/** `--config` takes a file or its folder. */
function findConfig(project: ProjectFiles, args: string[]): string | undefined {
  const [named = ''] = parseArguments(args, grammar).optionValues(/^(-c|--config)$/)
  const path = joinPath(named)
  return project.files.includes(path) ? path : findConfigs(project).find((config) => isUnder(path, config))
}

function adjustedConfig(folder: string, config: string | undefined): string {
  const adjust = JSON.stringify(join(folder, 'playwright-config.cjs'))
  return [
    // The module loader of older versions hangs on an import of CommonJS.
    "import { createRequire } from 'node:module'",
    config ? `import config from ${JSON.stringify(`./${posix.basename(config)}`)}` : 'const config = {}',
    `export default createRequire(${adjust})(${adjust})(config)`,
  ].join('\n')
}
