import { cpSync, existsSync, writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import type { Exit } from '../../sandbox/index.js'
import { assetPath, listFolder } from '../../support/index.js'
import { hasNetwork } from '../common/exec.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext } from '../runner.js'
import { commandsOf } from './cmake-files.js'
import { askForTargets, describeCheck, readTargets, type Target } from './targets.js'

/** Where `setup` configures the project, so that FetchContent downloads its sources. */
export const fetchFolder = 'build/tieoff'

/** Flags that turn on the project's options for building its tests. */
export function testOptions(cmakeLists: string | undefined): string[] {
  const options = commandsOf(cmakeLists).flatMap(({ name, args }) => (/option$/.test(name) ? args.slice(0, 1) : []))
  const buildsTests = (name: string) =>
    /^(\w+_)?(UNIT)?TEST(S|ING)?$/i.test(name) &&
    !/(^|_)(NO|DISABLE|SKIP|WITHOUT|INSTALL|FUZZ\w*|PERF\w*|SLOW|LONG|CUDA|GPU|NETWORK|INTEGRATION|SYSTEM)_/i.test(name)
  return options.filter(buildsTests).map((name) => `-D${name}=ON`)
}

async function firstOptions(context: ExecContext): Promise<string[]> {
  const fetched = join(context.root, fetchFolder, '_deps')
  const sources = listFolder(fetched).filter((name) => name.endsWith('-src'))
  return [
    ...['-S', '.', '-DCMAKE_BUILD_TYPE=Debug', '-Wno-dev', '--no-warn-unused-cli', '--log-level=WARNING'],
    // The other types define NDEBUG, which turns `assert` off, and a project may insist on one.
    ...['RELEASE', 'RELWITHDEBINFO', 'MINSIZEREL'].flatMap((type) =>
      ['C', 'CXX'].map((language) => `-DCMAKE_${language}_FLAGS_${type}=-O2`),
    ),
    ...testOptions(await readRegularFile(join(context.root, 'CMakeLists.txt'))),
    ...sources.map((name) => `-DFETCHCONTENT_SOURCE_DIR_${name.slice(0, -4).toUpperCase()}=${join(fetched, name)}`),
    ...(hasNetwork(context) ? [] : ['-DFETCHCONTENT_UPDATES_DISCONNECTED=ON']),
  ]
}

/** Configures and builds the project in `build`, with a program for each of `checks`. */
export async function buildProject(
  context: ExecContext,
  build: string,
  checks: string[],
): Promise<{ targets: Target[] } | { exit: Exit }> {
  const { root, scratch } = context
  cpSync(assetPath('runners/ctest'), scratch, { recursive: true })
  askForTargets(build)
  const isConfigured = existsSync(join(build, 'CMakeCache.txt'))
  let exit = await context.exec(['cmake', ...(isConfigured ? [] : [...(await firstOptions(context)), '-B']), build])
  if (exit.code !== 0) return { exit }
  let targets = await readTargets(root, build, checks)

  const unlisted = checks.filter((file) => !targets.some(({ sources }) => sources.includes(file)))
  if (unlisted.length > 0) {
    const describe = async (file: string) =>
      describeCheck(root, file, (await readRegularFile(join(root, file))) ?? '', targets)
    writeFileSync(join(scratch, 'added.cmake'), (await Promise.all(unlisted.map(describe))).join(''))
    exit = await context.exec(['cmake', `-DCMAKE_PROJECT_INCLUDE=${join(scratch, 'checks.cmake')}`, build])
    if (exit.code !== 0) return { exit }
    targets = await readTargets(root, build, checks)
  }
  exit = await buildTargets(context, build, [])
  return exit.code === 0 ? { targets } : { exit }
}

/** With no names, builds the default targets. */
export async function buildTargets(context: ExecContext, build: string, names: string[]): Promise<Exit> {
  const argv = ['cmake', '--build', build, ...names.flatMap((name) => ['--target', name])]
  const exit = await context.exec([...argv, '--parallel', String(availableParallelism())])
  // Progress differs from run to run, and would crowd out the compiler's errors.
  const withoutProgress = (text: string) => text.replace(/^(\[ *\d+(%|\/\d+)\] |g?make(\[\d+\])?: ).*\n?/gm, '')
  return { ...exit, stdout: withoutProgress(exit.stdout), stderr: withoutProgress(exit.stderr) }
}

/** Variables under which a test program fails if the product ends it with `exit(0)`. Empty where that cannot be built. */
export async function guardExits(context: ExecContext, targets: Target[]): Promise<Record<string, string>> {
  const mayExitWell = (text: string) => /exit\s*\(\s*(?!\s|-?[1-9]|EXIT_FAILURE)/i.test(text)
  const guarded = targets.filter(
    ({ isProgram, tests }) => isProgram && tests.size > 0 && ![...tests.values()].some(mayExitWell),
  )
  const library = join(context.scratch, 'exit-guard.so')
  const compile = ['cc', '-shared', '-fPIC', '-o', library, join(context.scratch, 'exit-guard.c'), '-ldl']
  if (process.platform !== 'linux' || guarded.length === 0 || (await context.exec(compile)).code !== 0) return {}
  const { LD_PRELOAD, ASAN_OPTIONS } = context.env
  return {
    TIEOFF_TEST_PROGRAMS: `\n${guarded.map(({ artifact }) => artifact).join('\n')}\n`,
    LD_PRELOAD: [LD_PRELOAD, library].filter(Boolean).join(':'),
    // AddressSanitizer otherwise insists on being loaded first.
    ASAN_OPTIONS: ['verify_asan_link_order=0', ASAN_OPTIONS].filter(Boolean).join(':'),
  }
}
