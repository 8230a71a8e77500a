import { type BaseTests, titleOf } from '../change/base-tests.js'
import type { ParsedProject } from '../change/parsed-project.js'
import type { TracedTest, TracedTests } from '../mutation/trace.js'
import { strengths, type TestAssertion, type TestDefinition } from '../tests/test-file.js'

/** An existing test that protects less than it did. */
export interface TestLoss {
  file: string
  name: string
  change: 'weakened' | 'skipped' | 'deleted'
  /** For a weakened test, the assertions that it no longer makes, and those that it has gained. */
  removed?: string[]
  added?: string[]
}

export function findLosses(
  { definitions, earlier }: BaseTests,
  { tests, problems }: TracedTests,
  { testFiles }: ParsedProject,
): TestLoss[] {
  return [...earlier.results.keys()].flatMap((file) => {
    const now = new Map(tests.filter((test) => test.file === file).map((test) => [test.name, test]))
    // Of a file that still holds tests but gave no result, nothing is known.
    if (now.size === 0 && (problems.has(file) || testFiles.get(file)?.definitions.length)) return []
    const passed = [...(earlier.results.get(file) ?? [])].flatMap(([name, { outcome }]) =>
      outcome === 'passed' ? name : [],
    )
    return passed.flatMap((name): TestLoss[] => {
      const test = now.get(name)
      const written = definitions.get(test?.definition?.file ?? file) ?? []
      const olds = written.filter(({ title }) => title === titleOf(name))
      if (test?.unusable?.kind === 'skipped') return [{ file, name, change: 'skipped' }]
      if (test)
        return weakening(test, olds.length > 0 ? olds : written.filter(({ title }) => title === test.definition?.title))
      const isSuccessor = (other: TracedTest) =>
        !earlier.results.get(other.file)?.has(other.name) &&
        (other.name === name || (!name.endsWith(']') && olds.some(({ code }) => code === other.definition?.code)))
      return tests.some(isSuccessor) ? [] : [{ file, name, change: 'deleted' }]
    })
  })
}

function weakening({ file, name, definition, assertions, unusable }: TracedTest, olds: TestDefinition[]): TestLoss[] {
  const [old, ...namesakes] = olds
  if (!old || !definition || namesakes.length > 0 || old.code === definition.code) return []
  // An assertion that has moved into a helper is still executed.
  const helped = unusable ? [] : (assertions ?? []).filter((each) => !definition.assertions.includes(each))
  const current = [...definition.assertions, ...helped]
  const without = (some: TestAssertion[], others: TestAssertion[]) =>
    some.filter((one) => !others.some((other) => keyOf(other) === keyOf(one)))
  const [removed, added] = [without(old.assertions, current), without(current, old.assertions)]
  const isFewer = removed.length > added.length && helped.length === 0
  if (!isFewer && Math.max(...removed.map(rankOf)) <= Math.max(...added.map(rankOf))) return []
  return [
    { file, name, change: 'weakened', removed: removed.map(({ text }) => text), added: added.map(({ text }) => text) },
  ]
}

const keyOf = ({ text, strength }: TestAssertion) => `${strength} ${text.replace(/[\s;,]/g, '').replaceAll('"', "'")}`

/** A range or a part says less than an exact value. */
function rankOf({ text, strength }: TestAssertion): number {
  const isInexact =
    /\.(toBe(Greater|Less)Than\w*|toContain|toMatch|not)\b|assert(In|Greater\w*|Less\w*|NotEqual)\(| ([<>]=?|!==?|in) |\.toThrow\(\)/
  return strengths.indexOf(strength) - (isInexact.test(text.replace(/(['"]).*?\1/g, '""')) ? 0.5 : 0)
}
