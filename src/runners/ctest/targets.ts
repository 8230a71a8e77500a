import { mkdirSync, writeFileSync } from 'node:fs'
import { join, posix, resolve } from 'node:path'
import { z } from 'zod'
import { listFolder, readJson, realPath } from '../../support/index.js'
import { readRegularFile } from '../files/read.js'
import { canRun, isTestSource } from './surface.js'

/** A program or library of a configured project. */
export interface Target {
  name: string
  isProgram: boolean
  /** The absolute path of what it builds. */
  artifact: string
  /** Its compiled files, relative to the project. */
  sources: string[]
  /** The text of those that are tests. */
  tests: Map<string, string>
}

const described = z.object({
  name: z.string(),
  type: z.string(),
  artifacts: z.array(z.object({ path: z.string() })),
  sources: z.array(z.object({ path: z.string() })),
})

/** Has the next configuration describe its targets, through CMake's file API. */
export function askForTargets(build: string): void {
  mkdirSync(join(build, '.cmake/api/v1/query'), { recursive: true })
  writeFileSync(join(build, '.cmake/api/v1/query/codemodel-v2'), '')
}

export async function readTargets(root: string, build: string, checks: string[]): Promise<Target[]> {
  const reply = join(build, '.cmake/api/v1/reply')
  const files = listFolder(reply).filter((name) => name.startsWith('target-'))
  const targets: Target[] = []
  for (const target of files.sort().flatMap((file) => readJson(join(reply, file), described) ?? [])) {
    const paths = target.sources.map(({ path }) => posix.relative(realPath(root), realPath(resolve(root, path))))
    const sources = paths.filter((path) => canRun(path) && !/^\.\.\/|(^|\/)_deps\//.test(path))
    const tests = new Map<string, string>()
    for (const file of sources.filter((path) => isTestSource(path) || checks.includes(path)).sort())
      tests.set(file, (await readRegularFile(join(root, file))) ?? '')
    const artifact = join(realPath(build), posix.relative(build, resolve(build, target.artifacts[0]?.path ?? '')))
    targets.push({ name: target.name, isProgram: target.type === 'EXECUTABLE', artifact, sources, tests })
  }
  return targets
}

export const hasMain = (text: string) => /\bmain\s*\(|_CONFIG_(MAIN|IMPLEMENT_WITH_MAIN)\b/.test(text)
export const hasCases = (text: string) => /^\s*(\w*TEST(_[FP])?|\w*TEST_CASE\w*|SCENARIO)\s*\(/m.test(text)

const frameworkOf = (text: string) =>
  /#\s*include\s*[<"].*?(gtest|gmock|catch|doctest|boost\/test|unity)/.exec(text)?.[1]
const cmakeText = (text: string) => `[==[${text}]==]`

/** CMake code that builds a check file which no target lists, in the way of the test program that is most like it. */
export function describeCheck(root: string, file: string, text: string, targets: Target[]): string {
  const framework = frameworkOf(text)?.replace('gmock', 'gtest')
  const likeness = ([other, source]: [string, string]) =>
    4 * Number(frameworkOf(source)?.replace('gmock', 'gtest') === framework) +
    2 * Number(posix.dirname(other) === posix.dirname(file)) +
    Number(posix.extname(other) === posix.extname(file))
  const score = ({ tests }: Target) => Math.max(...[...tests].map(likeness))
  const [model] = targets.filter((each) => each.isProgram && each.tests.size > 0).sort((a, b) => score(b) - score(a))
  const isShared = (source: string) => {
    const code = model?.tests.get(source) ?? ''
    return hasMain(code) ? !hasMain(text) : !hasCases(code)
  }
  const sources = [file, ...(model?.sources.filter(isShared) ?? [])].map((source) => join(root, source))
  const libraries = targets.filter((each) => !each.isProgram && each.sources.length > each.tests.size)
  const name = `check_${file.replace(/\W/g, '_')}`
  const values = [model?.name ?? '', framework ?? '', sources.join(';'), libraries.map((each) => each.name).join(';')]
  return `tieoff_add_check(${[name, posix.parse(file).name, ...values].map(cmakeText).join(' ')})\n`
}
