import { realpath, writeFile } from 'node:fs/promises'
import { dirname, join, posix, relative } from 'node:path'
import { joinReports, type Report, withoutStackTrace } from '../../test-results/index.js'
import { hasNetwork, isInstalled, runSteps } from '../common/exec.js'
import { emptyReport, finishReport } from '../common/reports.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext, Runner, SuiteRun, TestSelection } from '../runner.js'
import { buildTests } from './build.js'
import { type CargoArguments, parseCargoArguments } from './cargo-arguments.js'
import { findCargoSurface, isRustTestFile } from './cargo-surface.js'
import { runDoctests, runProgram } from './libtest.js'
import {
  type CargoPackage,
  type CargoWorkspace,
  isNamedBy,
  packageOf,
  readModules,
  readWorkspace,
} from './workspace.js'

const versionCommand = ['cargo', '--version']
const notInstalled = 'Cargo is not installed. Install Rust 1.74 or later, so that `cargo` is on PATH.'

export const cargoTest: Runner = {
  name: 'cargo test',
  language: 'rust',
  manifests: ['Cargo.toml'],
  detector: {
    manifests: ['Cargo.toml'],
    standsAlone: ({ files }) => files.includes('Cargo.lock'),
    commands: async () => ({ setup: 'cargo fetch', always: [] }),
  },
  versionCommand,
  defaultCommand: 'cargo test --workspace',
  isolation: 'file',
  detect: async (project) => project.files.includes('Cargo.toml'),
  recognise([program = '', ...rest]) {
    const toolchain = rest[0]?.startsWith('+') ? rest.splice(0, 1) : []
    return posix.basename(program) === 'cargo' && /^t(est)?$/.test(rest[0] ?? '')
      ? [...toolchain, ...rest.slice(1)]
      : undefined
  },
  surface: findCargoSurface,
  canRun: (file) => file.endsWith('.rs'),
  isTestFile: isRustTestFile,
  run(context, { env, args }, selection) {
    const output = join(context.cache, 'cargo')
    const own = {
      CARGO_TARGET_DIR: output,
      CARGO_BUILD_BUILD_DIR: output,
      CARGO_TERM_COLOR: 'never',
      RUST_BACKTRACE: '0',
      RUST_TEST_NOCAPTURE: '0',
      ...(!hasNetwork(context) && { CARGO_NET_OFFLINE: 'true', RUSTUP_AUTO_INSTALL: '0' }),
    }
    return runSteps(context, { ...env, ...own }, (steps) => runCargo(steps, parseCargoArguments(args), selection))
  },
}

async function runCargo(context: ExecContext, args: CargoArguments, selection: TestSelection): Promise<SuiteRun> {
  const stopped = (text: string) =>
    finishReport(context, selection, emptyReport(withoutStackTrace(text) || 'Cargo failed.'))
  const workspace = await readWorkspace(context, args.cargo)
  if (typeof workspace === 'string') {
    if (await isInstalled(context, versionCommand)) return stopped(workspace)
    return { kind: 'missing', message: notInstalled }
  }

  // Cargo goes by file times, which can't tell one tree from another, so only dependencies stay compiled.
  const local = workspace.packages.flatMap(({ id, dependencies }) => [
    id,
    ...dependencies
      .filter(({ path }) => path && !workspace.packages.some(({ manifest_path }) => dirname(manifest_path) === path))
      .map(({ name }) => name),
  ])
  const packageOptions = local.map((name) => `--package=${name}`)
  const cleaned = await context.exec([...args.cargo, 'clean', '--quiet', ...args.output, ...packageOptions])
  if (cleaned.code !== 0) return stopped(cleaned.stderr)

  const undo = await declareFiles(context, workspace, selection.files)
  try {
    const declared = undo.length > 0 ? await readWorkspace(context, args.cargo) : workspace
    return typeof declared === 'string'
      ? stopped(declared)
      : finishReport(context, selection, await runTests(context, declared, args, selection))
  } finally {
    for (const restore of undo.reverse()) await restore()
  }
}

async function runTests(
  context: ExecContext,
  workspace: CargoWorkspace,
  args: CargoArguments,
  selection: TestSelection,
): Promise<Report> {
  const unknown = args.packages.find((spec) => !workspace.packages.some((each) => isNamedBy(spec, each)))
  if (selection.all && unknown !== undefined)
    return emptyReport(`\`--package ${unknown}\` names no package of the workspace.`)
  const isUsual = (each: CargoPackage) =>
    args.packages.length > 0
      ? args.packages.some((spec) => isNamedBy(spec, each))
      : !args.excluded.some((spec) => isNamedBy(spec, each)) && each.manifest_path.startsWith(`${context.root}/`)
  const usual = selection.all ? workspace.packages.filter(isUsual) : []
  const ofFiles = selection.files.flatMap((file) => packageOf(context, workspace, file) ?? [])
  const packages = [...new Set([...usual, ...ofFiles])]
  if (packages.length === 0) return emptyReport()
  const common = [...args.output, ...args.others]
  const optionsFor = (chosen: CargoPackage[]) => [...chosen.map(({ id }) => `--package=${id}`), ...common]

  const selectedTargets: string[] = []
  for (const target of packages.flatMap(({ targets }) => targets).filter(({ kind }) => kind.includes('test'))) {
    if ([...(await readModules(context, target)).values()].some((file) => selection.files.includes(file)))
      selectedTargets.push(`--test=${target.name}`)
  }
  const named = args.targets.filter((option) => option !== '--doc')
  const isWhole = selection.all ? args.targets.length === 0 : selection.files.some((file) => !isRustTestFile(file))
  const targets = [...(isWhole ? ['--tests'] : []), ...(selection.all ? named : []), ...selectedTargets]
  const { programs, causeFor } =
    targets.length > 0
      ? await buildTests(context, workspace, [...args.cargo, 'build', ...optionsFor(packages), ...targets])
      : { programs: [], causeFor: undefined }

  const reports: Report[] = []
  for (const program of programs)
    reports.push(await runProgram(context, program, await readModules(context, program.target), args, selection))
  if (causeFor) {
    const problems: Report['problems'] = []
    for (const target of packages.flatMap(({ targets }) => targets)) {
      const isAsked =
        selectedTargets.includes(`--test=${target.name}`) || (isWhole && target.test && !target['required-features'])
      if (!isAsked || programs.some((program) => program.target.src_path === target.src_path)) continue
      const files = [...(await readModules(context, target))].filter(
        ([prefix, file]) => selection.files.includes(file) || (selection.all && (!prefix || isRustTestFile(file))),
      )
      problems.push(...files.map(([, file]) => ({ file, message: causeFor(target) })))
    }
    reports.push({ tests: [], problems: problems.length > 0 || !selection.all ? problems : [{ message: causeFor() }] })
  }

  const documented = usual.filter((each) => each.targets.some(({ doctest }) => doctest))
  if (documented.length > 0 && (args.targets.length === 0 || args.targets.includes('--doc'))) {
    const argv = [...args.cargo, 'test', '--doc', '--no-fail-fast', ...optionsFor(documented), '--', ...args.filters]
    const doctests = await runDoctests(context, workspace, argv)
    reports.push(causeFor ? { ...doctests, problems: [] } : doctests)
  }
  return joinReports(reports)
}

/** Makes a target of each selected file that no target reaches, and returns how to put the manifests back. */
async function declareFiles(context: ExecContext, workspace: CargoWorkspace, files: string[]) {
  const targets = files.length > 0 ? workspace.packages.flatMap((each) => each.targets) : []
  const modules = await Promise.all(targets.map((target) => readModules(context, target)))
  const reached = modules.flatMap((each) => [...each.values()])
  const undo: (() => Promise<void>)[] = []
  for (const file of files.filter((each) => !reached.includes(each))) {
    const manifest = packageOf(context, workspace, file)?.manifest_path
    const text = manifest && (await realpath(manifest)) === manifest && (await readRegularFile(manifest))
    if (!text || !manifest.startsWith(`${context.root}/`)) continue
    const path = relative(dirname(manifest), join(context.root, file))
    if (path.startsWith('src/')) continue
    const target = `[[test]]\nname = "${path.replace(/\W/g, '_')}"\npath = ${JSON.stringify(path)}`
    await writeFile(manifest, `${text}\n${target}\n`)
    // Inside the sandbox, since the code under test may have put a link there by then.
    undo.push(async () => void (await context.exec(['sh', '-c', 'printf %s "$1" > "$0"', manifest, text])))
  }
  return undo
}
