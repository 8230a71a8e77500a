import type { Files, StartResults, TestIds } from '../../store/index.js'
import {
  groupIds,
  idSet,
  listIds,
  type SuiteResults,
  type TestRef,
  titlesOf,
  viewTree,
} from '../../test-environment/index.js'
import type { GradeRequest } from '../context.js'
import { prepareSuiteVersion, runWholeSuite, type SuiteVersion } from './suite-version.js'

const failedIn = ({ tests }: SuiteResults) => [...tests.values()].filter(({ outcome }) => outcome === 'failed')

/** The last accepted step may have been graded without the project's own tests. What it left red is no fault of the next. */
export async function redOnBase(
  { grader }: SuiteVersion,
  assignment: GradeRequest,
  base: Files,
  results: SuiteResults,
): Promise<TestIds | undefined> {
  const { kept, startResults: survey } = assignment
  const known = idSet(survey.failed)
  if (kept.length === 0 || kept.at(-1)?.verdict.suite || failedIn(results).every(({ id }) => known.has(id)))
    return undefined
  const scene = await prepareSuiteVersion(grader, assignment, { snapshot: base, version: base, onBranch: new Map() })
  return groupIds(failedIn(await runWholeSuite(scene)))
}

export function withRed(survey: StartResults, red: TestIds | undefined): StartResults {
  return red ? { ...survey, failed: groupIds([...listIds(survey.failed), ...listIds(red)]) } : survey
}

/** A file that did not load at the start named none of its tests, so its text must tell which of them are old. */
export async function neverRanTest(
  { grader, stage }: SuiteVersion,
  { startResults: survey }: GradeRequest,
  results: SuiteResults,
) {
  const { store } = grader.runtime
  const first = await store.files(grader.start.tree)
  const start = viewTree(store, first)
  const broken = survey.problems.flatMap(({ file }) => (file && first.has(file) ? file : []))
  const wasDown = survey.problems.some(({ file }) => file === undefined)
  const texts = new Map<string, string | undefined>()
  const troubled = [...failedIn(results), ...results.problems]
  for (const { file = '' } of troubled) {
    const isBroken = survey.problems.some((problem) => problem.file === file)
    const movedFrom = broken.find((old) => first.get(old) === stage.files.get(file) && !stage.files.has(old))
    if (movedFrom) texts.set(file, await start.read(movedFrom))
    else if (isBroken || (wasDown && !Object.hasOwn(survey.passed, file))) texts.set(file, await start.read(file))
  }
  return (test: TestRef) => {
    const title = test.id === test.file ? '' : (titlesOf(test).at(-1) ?? '').replace(/[[/].*/s, '')
    return texts.get(test.file)?.includes(title) ?? false
  }
}
