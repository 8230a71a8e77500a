import { cp, realpath, writeFile } from 'node:fs/promises'
import { delimiter, join, posix } from 'node:path'
import { stringify } from 'smol-toml'
import { assetPath } from '../../support/index.js'
import type { TestResult } from '../../test-results/index.js'
import { withoutCanaries } from '../common/canary.js'
import { declareRunner, type RunRequest } from '../common/declare-runner.js'
import { packageScriptPath } from '../common/exec.js'
import { emptyReport } from '../common/reports.js'
import { readRegularFile } from '../files/read.js'
import { isTable, mixedToml, parseToml, valueAt } from '../files/toml.js'
import { readBunReport } from './bun-report.js'
import { findJavaScriptSurface } from './javascript-surface.js'
import { importedTestModule, javaScript, testsImport, usesTestGlobals, withoutInnerPackages } from './language.js'
import { goesThroughAgentFile } from './reporter-events.js'
import { type OptionGrammar, parseArguments } from './runner-arguments.js'

const grammar: OptionGrammar = {
  valued:
    /^(-[rtd]|--(preload|require|import|define|conditions|env-file|tsconfig-override|timeout|rerun-each|retry|seed|shard|max-concurrency|test-name-pattern|path-ignore-patterns|coverage-\w+|reporter(-outfile)?))$/,
}
const configOption = /^(-c|--config)$/
const unwanted =
  /^(-u$|--(watch|hot|bail|coverage|reporter|dots|only|update-snapshots|shard|changed|parallel|pass-with))/
const filters = /^(-t|--test-name-pattern|--path-ignore-patterns)$/
const unwantedKeys = /^(coverage|reporter|onlyFailures|bail)/
// Under these Bun names no file or no passed test, or it prints for a CI service.
const plainOutput = { CLAUDECODE: '', AGENT: '0', REPL_ID: '', GITHUB_ACTIONS: '' }

const configOf = (args: string[]) =>
  posix.normalize(parseArguments(args, grammar).optionValues(configOption)[0] ?? 'bunfig.toml')
const preloadsOf = (config: unknown) => [valueAt(config, ['test', 'preload']) ?? []].flat().map(String)
// Every file in `reports` is read as a report.
const helpersOf = ({ reports }: RunRequest) => `${reports}-bun`

export const bun = declareRunner({
  ...javaScript,
  name: 'Bun',
  versionCommand: ['bun', '--version'],
  defaultCommand: 'bun test',
  installAdvice: 'Bun is not installed. Install it, so that `bun` is on PATH.',
  isolation: 'none',
  isImportedBy: (text) => importedTestModule(text) === 'bun:test',
  async detect(project) {
    if (await testsImport(project, 'bun:test')) return true
    if (!project.files.some((file) => /^bun(fig\.toml|\.lockb?)$/.test(file))) return false
    const tests = withoutInnerPackages(project).filter(javaScript.isTestFile)
    const texts = await Promise.all(tests.map((file) => project.read(file)))
    return texts.some((text = '') => usesTestGlobals(text) && !/\{[^}]*\b(test|it)\b[^}]*\} *(from|=)/.test(text))
  },
  recognise([program = '', ...args]) {
    const at = args.findIndex((word) => !word.startsWith('-'))
    const isTest = posix.basename(program) === 'bun' && args[at] === 'test'
    return isTest && !args.some((word) => /^(--cwd|--filter|--workspaces|-F)/.test(word))
      ? args.toSpliced(at, 1)
      : undefined
  },
  async surface(project, invocation) {
    const { operands, optionValues } = parseArguments(invocation.args, grammar)
    const config = configOf(invocation.args)
    const preloads = preloadsOf(parseToml(await project.read(config)))
    const loaded = [...preloads, ...optionValues(/^(-r|--(preload|require|import))$/)]
    const found = await findJavaScriptSurface(project, invocation, { globs: [], files: [], loaded, searched: operands })
    const settings = mixedToml(config, () => [['test'], ['preload'], ['define']])
    return { ...found, mixed: [...found.mixed, settings] }
  },
  async command(request) {
    const { context, args, files } = request
    const { operands, optionsUnlike } = parseArguments(args, grammar)
    const folder = helpersOf(request)
    await cp(assetPath('runners/javascript'), folder, { recursive: true })
    await writeFile(join(folder, 'job.json'), '{}')
    await writeFile(join(folder, 'bunfig.toml'), await adjustedConfig(request))
    const chosen = files.length > 0 ? files.map((file) => `./${file}`) : operands
    const options = optionsUnlike(unwanted, configOption, ...(files.length > 0 ? [filters] : []))
    const own = [`--config=${folder}/bunfig.toml`, '--reporter=junit', `--reporter-outfile=${folder}/report.xml`]
    // Any dependency can claim a name in `.bin`, so an installed Bun comes first.
    const PATH = [context.env.PATH, packageScriptPath(context, '')].join(delimiter)
    return {
      // All of standard output is kept, and only the end of the other.
      argv: ['sh', '-c', 'exec "$@" 2>&1', 'sh', 'bun', 'test', ...own, ...options, ...chosen],
      // In CI, Bun refuses `.only` and writes no snapshot.
      env: { ...plainOutput, PATH, CI: 'true' },
    }
  },
  async amend(_, request, exit) {
    const read = (name: string) => readRegularFile(join(helpersOf(request), name))
    const [xml = '', failure] = await Promise.all([read('report.xml'), read('canary.txt')])
    const { tests, problems } = readBunReport(xml, exit.stdout)
    if (!xml && failure === undefined && exit.code === 0)
      return emptyReport('The test process ended before the tests finished. Did the code call process.exit()?')
    const isFooled =
      failure === '' || goesThroughAgentFile(failure, request.context, await realpath(request.context.root))
    const canaries: TestResult[] = failure === undefined ? [] : [{ id: '', outcome: isFooled ? 'passed' : 'failed' }]
    return withoutCanaries({ tests, problems }, new Set(canaries), () => '')
  },
})

/** A reporter in bunfig.toml wins over the command line, and a coverage threshold fails a run of a few files. */
async function adjustedConfig(request: RunRequest): Promise<string> {
  const text = await readRegularFile(join(request.context.root, configOf(request.args)))
  const config = parseToml(text)
  // Bun then says what is wrong with it.
  if (!config) return text ?? ''
  const isKept = (key: string) => !unwantedKeys.test(key) && !(request.files.length > 0 && key === 'pathIgnorePatterns')
  const kept = Object.entries(isTable(config.test) ? config.test : {}).filter(([key]) => isKept(key))
  const preload = [join(helpersOf(request), 'bun-preload.cjs'), ...preloadsOf(config)]
  return stringify({ ...config, install: undefined, test: { ...Object.fromEntries(kept), preload } })
}
