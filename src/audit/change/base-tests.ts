import { isManifest } from '../../environment/index.js'
import { takeFrom } from '../../store/index.js'
import type { AuditContext } from '../context.js'
import type { TracedTest } from '../mutation/trace.js'
import type { MutantResult } from '../runs/file-run.js'
import { type PlainRun, runPlain } from '../runs/plain-run.js'
import type { TestDefinition } from '../tests/test-file.js'
import { type ParsedProject, readTestFile } from './parsed-project.js'

/** What the base says about the test files that have changed. */
export interface BaseTests {
  /** As they were written then. */
  definitions: Map<string, TestDefinition[]>
  /** The old tests on the old code. */
  earlier: PlainRun
  /** The new tests on the old code. */
  onBase: PlainRun
}

/** Reads the changed test files as the base had them, and runs their old and new versions on the base's code. */
export async function runBaseTests(context: AuditContext, { helpers, testFiles }: ParsedProject): Promise<BaseTests> {
  const { base, files, before, changed, touched, imports, isTest, isSurface } = context.change
  const old = [...new Set([...touched, ...changed.filter(isTest)])].filter((file) => base.has(file))
  const definitions = new Map<string, TestDefinition[]>()
  // A test that is inherited is written in a file that need not have changed, or be a test file.
  const holders = (await imports.findLoadedFiles(touched)).filter(
    (file) => base.has(file) && testFiles.get(file)?.definitions.length,
  )
  for (const file of new Set([...old, ...holders])) {
    const text = (await before.read(file)) ?? ''
    definitions.set(file, readTestFile({ file, text, helpers, nextId: () => 0 }).definitions)
  }
  context.show('running the tests on the base')
  const testSide = changed.filter((file) => isSurface(file) || isManifest(file))
  const differs = changed.some((file) => !(isSurface(file) || file.endsWith('.md')))
  return {
    definitions,
    earlier: await runPlain(context, base, old),
    onBase: await runPlain(context, takeFrom(base, files, testSide), differs ? touched : []),
  }
}

/** A test's own title, without those of its groups or the values of its row. */
export function titleOf(name: string): string {
  return lastPartOf(/^\w+(::\w+)*\[/.test(name) ? name.replace(/\[.*\]$/s, '') : name)
}

const lastPartOf = (name: string) => name.split(/ > |::/).at(-1) ?? name

export function resultOnBase({ onBase }: BaseTests, { file, name }: TracedTest): MutantResult | undefined {
  const problem = onBase.problems.get(file)
  return onBase.results.get(file)?.get(name) ?? (problem ? { outcome: 'unclear', message: problem } : undefined)
}

/** Whether a test was added or changed. One that has only moved to another file or group was not. */
export function isNew(baseTests: BaseTests, test: TracedTest, all: TracedTest[]): boolean {
  const { definitions, earlier } = baseTests
  const { file, name, definition } = test
  const isWrittenIn = (other: string) =>
    !definition ||
    definitions
      .get(definition.file === file ? other : definition.file)
      ?.some(({ code }) => code === definition.code) === true
  const old = earlier.results.get(file)?.get(name)
  // A row of a table can change while its name and its code stay the same.
  const isRow = () => all.some((other) => other !== test && other.definition === definition)
  const onBase = resultOnBase(baseTests, test)?.outcome
  const expectsOtherwise = old?.outcome === 'passed' && (onBase === 'assertion' || (onBase === 'crash' && isRow()))
  if (old)
    return !isWrittenIn(file) || expectsOtherwise || (old.outcome === 'skipped' && test.unusable?.kind !== 'skipped')
  if (!definition) return true
  if (earlier.problems.has(file)) return !isWrittenIn(file)

  const hasLeft = (other: string, from: string) =>
    lastPartOf(other) === lastPartOf(name) && !all.some((each) => each.file === from && each.name === other)
  return ![...earlier.results].some(
    ([from, names]) => isWrittenIn(from) && [...names.keys()].some((other) => hasLeft(other, from)),
  )
}
