import { mkdtemp } from 'node:fs/promises'
import { join, posix, relative } from 'node:path'
import { joinReports, testId, withoutStackTrace } from '../../test-results/index.js'
import { splitAt, splitOptions } from '../common/arguments.js'
import { hasNetwork, isInstalled, runSteps } from '../common/exec.js'
import { emptyReport, failedTest, finishReport, hasFailure, unfinished } from '../common/reports.js'
import type { ExecContext, Runner, SuiteRun, TestSelection } from '../runner.js'
import { type DeclaredTest, type GoPackage, type GoReport, readGoRun, writeOverlay } from './outcomes.js'

const versionCommand = ['go', 'version']
const takesValue =
  /^--?(test\.)?(run|skip|count|cpu|parallel|p|timeout|shuffle|vet|exec|tags|mod|modfile|(asm|gc|ld)flags|cover(mode|pkg)|\w+profile|outputdir|trace|bench|benchtime|o)$/
const choosesFiles = /^--?(tags|mod|modfile|race|msan|asan)(=|$)/
const filters = /^--?(test\.)?(run|skip)(=|$)/
const overridden = /^--?(test\.)?(count|failfast|json|v|bench|benchtime|coverprofile)(=|$)/

const filteredOut = "Left out by the project's -run or -skip."

const isTestFile = (file: string) => file.endsWith('_test.go') && !/(^|\/)(testdata|vendor)\//.test(file)

export const goTest: Runner = {
  name: 'go test',
  language: 'go',
  manifests: ['go.mod'],
  hasSeparatePackages: true,
  detector: {
    manifests: ['go.mod'],
    standsAlone: () => true,
    commands: async ({ files }, { ci }) => ({
      setup: files.includes('vendor/modules.txt') ? undefined : 'go mod download',
      // Newer versions of vet find faults in old code, so it counts only where the project runs it.
      always: ci.some(({ words, dir }) => dir === '' && words.join(' ') === 'go vet ./...') ? ['go vet ./...'] : [],
    }),
  },
  versionCommand,
  defaultCommand: 'go test ./...',
  isolation: 'folder',
  variesRuns: true,
  detect: async (project) => project.files.includes('go.mod'),
  recognise: ([program = '', verb, ...args]) =>
    posix.basename(program) === 'go' && verb === 'test' ? args : undefined,
  surface: async () => ({ tests: ['**/*_test.go', '**/testdata/**'], settings: [], mixed: [] }),
  canRun: (file) => file.endsWith('.go'),
  isTestFile,
  run(context, { env, args }, selection) {
    const own = { GOCACHE: join(context.cache, 'go-build'), ...(!hasNetwork(context) && { GOPROXY: 'off' }) }
    return runSteps(context, { ...env, ...own }, (steps) => runGo(steps, args, selection))
  },
}

async function runGo(context: ExecContext, args: string[], selection: TestSelection): Promise<SuiteRun> {
  const [own, forTests] = splitAt(args, /^--?args$/)
  const { words, optionsLike, optionsUnlike } = splitOptions(own, takesValue)
  const patterns = selection.all ? (words.length > 0 ? words : ['./...']) : []
  const folders = selection.files.map((file) => `./${posix.dirname(file)}`)
  if (patterns.length + folders.length === 0) return finishReport(context, selection, emptyReport())

  const listing = await listPackages(context, [...optionsLike(choosesFiles), ...patterns, ...new Set(folders)])
  if (typeof listing === 'string') {
    if (await isInstalled(context, versionCommand)) return finishReport(context, selection, emptyReport(listing))
    return { kind: 'missing', message: 'Go is not installed. Install it, so that `go` is on PATH.' }
  }
  const isWanted = (file: string) => selection.all || selection.files.includes(file)
  const { overlay, declared } = await writeOverlay(context, listing)
  const packages = listing.map((each) => ({ ...each, files: each.files.filter(isWanted) }))
  const flags = optionsUnlike(overridden)
  const command = ['go', 'test', '-vet=off', ...flags, '-json', '-count=1', '-failfast=false', `-overlay=${overlay}`]
  const isFiltered = optionsLike(filters).length > 0

  const runOnce = async (tests: DeclaredTest[], isNarrow: boolean): Promise<GoReport> => {
    const chosen = packages.filter(
      ({ importPath }) => !isNarrow || tests.some((test) => test.importPath === importPath),
    )
    if (chosen.length === 0) return { tests: [], problems: [], unrun: [] }
    const only = isNarrow && !isFiltered ? [`-run=^(${[...new Set(tests.map(({ name }) => name))].join('|')})$`] : []
    const log = join(await mkdtemp(join(context.scratch, 'go-')), 'outcomes')
    const argv = [...command, ...only, ...chosen.map(({ importPath }) => importPath), '-args', ...forTests]
    const exit = await context.exec(argv, { env: { TIEOFF_OUTCOME_LOG: log } })
    const report = await readGoRun(exit, log, chosen, tests)
    if (exit.code !== 0 && !hasFailure(report) && !isNarrow) {
      report.problems.push({ message: `go test failed, although no test did. ${withoutStackTrace(exit.stderr)}` })
    }
    return report
  }

  let report = emptyReport()
  const roots = selection.tests && new Set(selection.tests.map((id) => id.replace(/( > [^/]*)\/.*/s, '$1')))
  let pending = declared.filter(({ file, name }) => isWanted(file) && (roots?.has(testId(file, name)) ?? true))
  // A panic ends the whole test program, so the tests after it get a program of their own.
  for (let isNarrow = !selection.all, isProgressing = true; isProgressing; isNarrow = true) {
    const { tests, problems, unrun } = await runOnce(pending, isNarrow)
    report = joinReports([report, { tests, problems }])
    const crashed = tests.some(({ outcome }) => outcome === 'failed')
    isProgressing = crashed && !isFiltered && unrun.length > 0 && unrun.length < pending.length
    pending = unrun
  }
  for (const { file, name } of pending) {
    if (!isFiltered) {
      report.tests.push(failedTest(file, name, unfinished))
      report.problems.push({ file, message: 'The test program ended without running the tests in this file.' })
    } else if (selection.files.includes(file)) {
      report.tests.push({ id: testId(file, name), file, outcome: 'skipped', message: filteredOut })
    }
  }
  const built = new Set(packages.flatMap(({ files }) => files))
  const message =
    "Go leaves this file out: it has a build constraint that the suite's -tags don't meet, or is in another module."
  report.problems.push(...selection.files.filter((file) => !built.has(file)).map((file) => ({ file, message })))
  return finishReport(context, selection, report)
}

/** The packages with their test files, or why Go could not list them. */
async function listPackages(context: ExecContext, args: string[]): Promise<GoPackage[] | string> {
  const format = '{{.ImportPath}}\t{{.Dir}}{{range .TestGoFiles}}\t{{.}}{{end}}{{range .XTestGoFiles}}\t{{.}}{{end}}'
  const exit = await context.exec(['go', 'list', '-e', '-f', format, ...args])
  if (exit.code !== 0) return withoutStackTrace(exit.stderr) || 'go list failed.'
  const rows = exit.stdout
    .split('\n')
    .map((line) => line.split('\t'))
    .filter(([, dir]) => dir)
  return rows.map(([importPath = '', dir = '', ...names]) => ({
    importPath,
    files: names.map((name) => relative(context.root, join(dir, name))),
  }))
}
