import type { Files, StartResults, TestIds } from '../../store/index.js'
import {
  brokenFilesOf,
  groupIds,
  idSet,
  listIds,
  type SuiteResults,
  type TestRef,
  testsWith,
  titlesOf,
  viewTree,
} from '../../test-environment/index.js'
import type { GradeRequest, Grading } from '../context.js'
import { prepareSuiteVersion, runWholeSuite, type SuiteVersion } from './suite-version.js'

/** The last accepted step may have been graded without the project's own tests. What it left failing is no fault of the next. */
export async function findFailingOnBase(grading: Grading, base: Files, results: SuiteResults) {
  const known = idSet(grading.startResults.failed)
  const last = grading.kept.at(-1)
  if (!last || last.verdict.suite || testsWith(results, 'failed').every(({ id }) => known.has(id))) return undefined
  const suite = await prepareSuiteVersion(grading, { snapshot: base, version: base, onBranch: new Map() })
  return groupIds(testsWith(await runWholeSuite(suite), 'failed'))
}

export function withFailing(startResults: StartResults, failing: TestIds | undefined): StartResults {
  if (!failing) return startResults
  return { ...startResults, failed: groupIds([...listIds(startResults.failed), ...listIds(failing)]) }
}

/** The start results with what accepted steps have found since: files that their tests write to, and tests that fail. */
export function withLaterFindings({ startResults, kept }: Pick<GradeRequest, 'startResults' | 'kept'>): StartResults {
  let known = startResults
  for (const { red, rewritten = [] } of kept.flatMap(({ verdict }) => verdict.suite ?? []))
    known = { ...withFailing(known, red), rewritten: known.rewritten && [...known.rewritten, ...rewritten] }
  return known
}

/** A file that did not load at the start named none of its tests, so its text must tell which of them are old. */
export async function createNeverRanMatcher({ grading, prepared }: SuiteVersion, results: SuiteResults) {
  const { runtime, startFiles, startResults } = grading
  const broken = brokenFilesOf(startResults)
  const wasDown = startResults.problems.some(({ file }) => file === undefined)
  const start = viewTree(runtime.store, startFiles)
  const texts = new Map<string, string | undefined>()
  for (const { file = '' } of [...testsWith(results, 'failed'), ...results.problems]) {
    const isSameFile = (old: string) => startFiles.has(old) && startFiles.get(old) === prepared.files.get(file)
    const movedFrom = broken.find((old) => isSameFile(old) && !prepared.files.has(old))
    const neverLoaded = broken.includes(file) || (wasDown && !Object.hasOwn(startResults.passed, file))
    if (movedFrom || neverLoaded) texts.set(file, await start.read(movedFrom ?? file))
  }
  return (test: TestRef) => {
    const title = test.id === test.file ? '' : (titlesOf(test).at(-1) ?? '').replace(/[[/].*/s, '')
    return texts.get(test.file)?.includes(title) ?? false
  }
}
