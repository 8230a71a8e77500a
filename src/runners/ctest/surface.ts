import { posix } from 'node:path'
import picomatch from 'picomatch'
import { escapeGlob, isVendored, joinPath } from '../files/paths.js'
import type { ProjectFiles, Surface } from '../runner.js'
import { commandsOf, freezeCmake, sourceEnding } from './cmake-files.js'
import { frozenMacros, isHeader } from './headers.js'

const code = '{c,cc,cpp,cxx}'
const testFolder = '{test,tests,Test,Tests,testing,unittest,unittests,unit_tests,testdata}'
const testNames = `**/{test,tests,test[_-]*,tst_*,*[_.-]{test,tests,unittest,spec},*Test,*Tests,Test[A-Z]*}.${code}`
/** The project's include folders come first, so a header there would stand in for the real one. */
const assertionHeaders = ['**/assert.h', '**/cassert', '**/{gtest,gmock,catch2,doctest}/**/*.{h,hpp}']
const testLibraries = '**/{catch.hpp,catch_amalgamated.*,doctest.h}'

const isInTestFolder = picomatch([`**/${testFolder}`, `**/${testFolder}/**`])
const hasTestName = picomatch(testNames)
const isOthersCode = (file: string) => isVendored(file) || /gtest|gmock|catch|doctest|unity/i.test(file)

export const canRun = (file: string) => /\.(c|cc|cpp|cxx)$/.test(file)
export const isCmakeFile = (file: string) => /(^|\/)CMakeLists\.txt$|\.cmake$/.test(file)
export const isTestFile = (file: string) =>
  canRun(file) && (hasTestName(file) || (isInTestFolder(file) && /test|spec|check/i.test(posix.basename(file))))

/** Whether a source of a program is a part of the tests. Some are named as `xmltest.cpp` is. */
export const isTestSource = (file: string) =>
  canRun(file) &&
  (isInTestFolder(file) || hasTestName(file) || /(?<!la|con|pro|at|fas|shor|grea)tests?\.\w+$/.test(file))

/** `builds` are folders that the plan's commands build in, of which nothing may come from the agent. */
export async function findSurface(project: ProjectFiles, builds: string[]): Promise<Surface> {
  const named: string[] = []
  for (const file of project.files.filter(isCmakeFile)) {
    const programs = commandsOf(await project.read(file)).filter(({ name }) => name === 'add_executable')
    named.push(...programs.flatMap(({ args }) => args.map((arg) => joinPath(posix.dirname(file), withoutBase(arg)))))
  }
  const others = named.filter((file) => isTestSource(file) && project.files.includes(file))
  const absent = assertionHeaders.filter((glob) => !project.files.some(picomatch(glob) as (file: string) => boolean))
  const isTest = (arg: string) => {
    const path = withoutBase(arg).replace(/^(\.\.\/)+/, '')
    return isInTestFolder(path) || hasTestName(path) || others.some((file) => `/${file}`.endsWith(`/${path}`))
  }
  // In a folder of tests, only a path that leads out of it can be the product's.
  const isLocal = (arg: string) => !/^(\$\{\w+\}\/)?\.\.\/|^\$\{(?!CMAKE_CURRENT)\w+\}\//.test(arg)
  const isTestThere = (arg: string) => isTest(arg) || (sourceEnding.test(arg) && isLocal(arg))
  const textsOf = (accepts: (file: string) => boolean) =>
    Promise.all(project.files.filter(accepts).map(async (file) => (await project.read(file)) ?? ''))
  const isProductHeader = (file: string) => isHeader(file) && !isInTestFolder(file) && !isOthersCode(file)
  return {
    tests: [
      ...[`**/${testFolder}/**/!(CMakeLists.txt)`, testNames, testLibraries, ...absent, ...others.map(escapeGlob)],
      ...builds.map((folder) => `${escapeGlob(folder)}/**`),
    ],
    settings: [],
    mixed: [
      frozenMacros(await textsOf(isTestSource), await textsOf(isProductHeader)),
      { glob: '**/{CMakeLists.txt,*.cmake}', freeze: (frozen, current) => freezeCmake(isTest, frozen, current) },
      {
        glob: `**/${testFolder}/**/CMakeLists.txt`,
        freeze: (frozen, current) => {
          const isNewFolder = (arg: string) => commandsOf(current).some((each) => addsFolder(each, arg))
          return frozen && freezeCmake((arg) => isTestThere(arg) || isNewFolder(arg), frozen, current)
        },
      },
    ],
  }
}

const addsFolder = ({ name, args }: { name: string; args: string[] }, arg: string) =>
  name === 'add_subdirectory' && args[0] === arg

const withoutBase = (arg: string) => arg.replace(/^\$\{\w+\}\/|^\.\//, '')
