import { posix, resolve } from 'node:path'
import { z } from 'zod'
import { escapeRegExp, isFile, jsonAs, realPath } from '../../support/index.js'
import {
  childrenNamed,
  type Report,
  readCase,
  readXml,
  type TestResult,
  testId,
  type XmlElement,
} from '../../test-results/index.js'
import { isOutside } from '../files/paths.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext } from '../runner.js'
import { hasCases, hasMain, type Target } from './targets.js'

/** A test as CTest lists it. */
interface ListedTest {
  name: string
  file?: string
  isBuilt: boolean
}

const listing = z.object({
  tests: z.array(
    z.object({
      name: z.string(),
      command: z.array(z.string()).optional(),
      properties: z.array(z.object({ name: z.string(), value: z.unknown() })).optional(),
    }),
  ),
})

/** The tests in the order of their numbers, each with the source or script that holds it. */
export async function listTests(context: ExecContext, build: string, targets: Target[]): Promise<ListedTest[]> {
  const { stdout } = await context.exec(['ctest', '--show-only=json-v1'], { cwd: build })
  const programs = new Map(targets.map((target) => [target.artifact, target]))
  return (jsonAs(stdout, listing)?.tests ?? []).map(({ name, command, properties }) => {
    const folder = String(properties?.find((each) => each.name === 'WORKING_DIRECTORY')?.value ?? build)
    const paths = (command ?? []).map((word) => realPath(resolve(folder, word)))
    const program = paths.map((path) => programs.get(path)).find((target) => target?.tests.size)
    const scripts = paths.filter(isFile).map((path) => posix.relative(realPath(context.root), path))
    const script = scripts.find((path) => !isOutside(path) && /test.*\.(sh|py|pl|cmake)$/i.test(path))
    return { name, file: program ? sourceOfTest(name, program) : script, isBuilt: command !== undefined }
  })
}

/** The source that defines a GoogleTest case or has the name as a title, else the program's main source. */
function sourceOfTest(name: string, { tests }: Target): string | undefined {
  const [, suite, title] = /(\w+)(?:\/\w+)?\.(\w+)(?:[/<].*)?$/.exec(name) ?? []
  const definition = new RegExp(`\\(\\s*(?:DISABLED_)?${suite}\\s*,\\s*(?:DISABLED_)?${title}\\s*\\)`)
  const titled = new RegExp(`\\(\\s*(\\w+,\\s*)?"${escapeRegExp(name.replace(/^Scenario: /, ''))}"`)
  const signs = [(text: string) => definition.test(text), (text: string) => titled.test(text), hasCases, hasMain]
  const found = signs.map((sign) => [...tests].find(([, text]) => sign(text))).find(Boolean)
  return (found ?? [...tests][0])?.[0]
}

/** Reads CTest's JUnit XML, which has each test's name and no file. */
export async function readResults(path: string, listed: ListedTest[]): Promise<Report> {
  const waiting = [...listed]
  const resultOf = (testcase: XmlElement): TestResult => {
    const { name = '' } = testcase.attributes
    const at = waiting.findIndex((test) => test.name === name)
    const file = at < 0 ? undefined : waiting.splice(at, 1)[0]?.file
    const { outcome, message } = readCase(testcase, [])
    // CTest fails these on its console, yet writes them as skipped.
    const isBroken = outcome === 'skipped' && /^(Unable to find|Required Files|Fixture dependency)/.test(message ?? '')
    // GoogleTest adds a parameter's value, which may hold an address.
    const id = testId(file, name.replace(/\s+# (GetParam\(\)|TypeParam) = .*|\d+-byte object <.*>/, ''))
    return { id, file, outcome: isBroken ? 'failed' : outcome, message: googleTestFailures(testcase) || message }
  }
  return readXml((await readRegularFile(path)) ?? '', (suites) => ({
    tests: suites.flatMap((suite) => childrenNamed(suite, 'testcase')).map(resultOf),
    problems: [],
  }))
}

/** What GoogleTest printed for the cases that failed, without the progress that would crowd out their values. */
function googleTestFailures(testcase: XmlElement): string {
  const output = childrenNamed(testcase, 'system-out')[0]?.text ?? ''
  const failures = [...output.matchAll(/^\[ RUN +\] (.*)\n((?:(?!\[ RUN +\]).*\n)*?)\[ +FAILED +\]/gm)]
  const isNamed = (name?: string) => failures.length === 1 && name === testcase.attributes.name
  return failures
    .map(([, name, said = '']) => (isNamed(name) ? '' : `${name}: `) + said.replace(/: Failure\n/g, ': '))
    .join('')
    .replace(/\n +Which is: (.*)/g, ', which is $1')
    .replace(/(Expected equality of these values:)\n +(.*)\n +(.*)/g, '$1 $2 and $3')
    .trim()
}
