import { existsSync } from 'node:fs'
import { join, posix } from 'node:path'
import { splitOptions, valuesOf } from '../common/arguments.js'
import { declareRunner } from '../common/declare-runner.js'
import { isOutside, isVendored, joinPath } from '../files/paths.js'
import { someFileMatches } from '../files/read.js'
import type { DetectionHints, FolderCommands, ProjectFiles } from '../runner.js'
import { buildProject, buildTargets, fetchFolder, guardExits, testOptions } from './build.js'
import { listTests, readResults } from './results.js'
import { canRun, findSurface, isCmakeFile, isTestFile } from './surface.js'

const choosesTests = /^(-[RELI]|-LE|--(tests-regex|exclude-regex|label-regex|label-exclude))(=|$)/
const kept = /^(-C|-j\d*|--(build-config|parallel|timeout))(=|$)/
const takesValue =
  /^(-[RELICj]|-LE|--(tests-regex|exclude-regex|label-regex|label-exclude|build-config|parallel|timeout|test-dir))$/

const buildFolderOf = (args: string[]) => valuesOf(args, '--test-dir').map((folder) => joinPath(folder))[0]

export const ctest = declareRunner({
  name: 'CTest',
  language: 'c++',
  manifests: ['CMakeLists.txt'],
  detector: { manifests: ['CMakeLists.txt'], standsAlone: () => false, commands: detectCommands },
  versionCommand: ['ctest', '--version'],
  defaultCommand: 'cmake -B build && cmake --build build && ctest --test-dir build',
  isolation: 'file',
  installAdvice: 'CMake is not installed. Install version 3.21 or later, and a compiler.',
  detect: async (project) =>
    /^\s*project\s*\(/im.test((await project.read('CMakeLists.txt')) ?? '') &&
    someFileMatches(
      project,
      (file) => isCmakeFile(file) && !isVendored(file),
      /^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))/im,
    ),
  // Without the option, the command is given in a build folder or names a preset, and the sources' place is unknown.
  recognise([program = '', ...args]) {
    const folder = buildFolderOf(args)
    return posix.basename(program) === 'ctest' && folder && !isOutside(folder) ? args : undefined
  },
  surface: (project, { args }) => findSurface(project, [fetchFolder, buildFolderOf(args) ?? []].flat()),
  canRun,
  isTestFile,
  async command({ context, args, files, reports }) {
    // A folder that the plan's own commands have configured holds the options that the project wants.
    const planned = join(context.root, buildFolderOf(args) ?? '')
    const isPlanned = planned !== context.root && existsSync(join(planned, 'CMakeCache.txt'))
    const build = isPlanned ? planned : join(context.scratch, 'build')
    const built = await buildProject(context, build, files)
    if ('exit' in built) return built
    let listed = await listTests(context, build, built.targets)
    if (listed.some(({ isBuilt }) => !isBuilt)) {
      // Some projects leave their tests out of the default build.
      const names = built.targets.filter(({ isProgram, tests }) => isProgram && tests.size > 0).map(({ name }) => name)
      const exit = await buildTargets(context, build, names)
      if (exit.code !== 0) return { exit }
      listed = await listTests(context, build, built.targets)
    }
    const { optionsLike } = splitOptions(args, takesValue)
    const numbers = listed.flatMap(({ file = '' }, at) => (files.includes(file) ? at + 1 : []))
    const chosen = files.length === 0 ? optionsLike(choosesTests) : ['-I', ['0,0,0', ...numbers].join()]
    const report = ['--output-junit', join(reports, 'ctest.xml')]
    return {
      argv: ['ctest', '--test-dir', build, ...report, ...optionsLike(kept), ...chosen],
      env: await guardExits(context, built.targets),
      read: (path) => readResults(path, listed),
    }
  },
})

async function detectCommands(folder: ProjectFiles, { runners }: DetectionHints): Promise<FolderCommands> {
  const configure = ['cmake -B', fetchFolder, ...testOptions(await folder.read('CMakeLists.txt'))].join(' ')
  const fetches = await someFileMatches(folder, isCmakeFile, /^\s*(FetchContent_Declare|CPMAddPackage)\s*\(/im)
  // The runner builds for itself. With no tests, the build is all that guards the project.
  if (runners.length === 0)
    return { setup: fetches ? configure : undefined, build: `${configure} && cmake --build ${fetchFolder}`, always: [] }
  return { setup: fetches && runners.includes('CTest') ? configure : undefined, always: [] }
}
