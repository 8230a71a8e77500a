import { parsePackageJson } from '../../runners/index.js'
import { type Files, filterFiles, overlayFiles } from '../../store/index.js'
import { CannotRunError, languageOf } from '../../support/index.js'
import type { MineContext } from '../context.js'
import type { PathKinds } from './path-kinds.js'
import { passing, whyUnusable } from './results.js'
import type { CachedTestRunner } from './test-runner.js'

/** Proves that the tests exercise the tree and no installed copy, by taking its source away. Gives any warnings. */
export async function checkTestsUseTree(
  { trees }: MineContext,
  testRunner: CachedTestRunner,
  paths: PathKinds,
  candidates: Files[],
): Promise<string[]> {
  const isCode = (path: string) =>
    paths.isSource(path) && languageOf(path) !== undefined && !/(^|\/)(setup|manage)\.py$/.test(path)
  for (const files of candidates) {
    const whole = await testRunner.run('finding', files)
    if (whyUnusable(whole, paths) || ![...files.keys()].some(isCode)) continue
    const isUnaffected = async (damaged: Files) =>
      passing(await testRunner.run('environment', damaged), paths).length >= passing(whole, paths).length
    if (!(await isUnaffected(filterFiles(files, (path) => !isCode(path))))) return []
    const broken = await trees.store.add('This is not source code (\n')
    const brokenCode = new Map([...files.keys()].filter(isCode).map((path) => [path, broken]))
    if (await isUnaffected(overlayFiles(files, brokenCode))) {
      throw new CannotRunError(
        "The tests still pass when the project's source is broken, so they test some other copy of it. Give a --setup that installs only the dependencies.",
      )
    }
    return [
      'Another copy of the project is installed. The tests use the graded tree, but an agent could read that copy.',
    ]
  }
  return []
}

/** A test runner may itself depend on a release of the project, and then that cannot be left out. */
export async function findInstalledCopies({ trees }: MineContext, files: Files, versions: string[]): Promise<string[]> {
  const name = parsePackageJson(await trees.text(files, 'package.json'))?.name
  const copies = versions.filter((each) => name && `node_modules/${each}`.includes(`node_modules/${name}@`))
  return copies.map((copy) => `A dependency brings ${copy}, a copy of the project that an agent could read.`)
}
