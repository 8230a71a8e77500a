export { hashImageSource } from './image.js'
export { firstLimitMs, prepareTree } from './prepare-tree.js'
export { PreparedTree, type RunningService } from './prepared-tree.js'
export {
  brokenFilesOf,
  groupByOutcome,
  hasProblem,
  isOldProblem,
  listSuiteFiles,
  type ReportedTest,
  RunnerMissing,
  requiredSuites,
  runTestsOn,
  type SuiteProblem,
  type SuiteResults,
  selectTests,
  suiteFor,
  suiteLabel,
  type TestsToRun,
  testsWith,
} from './run-tests.js'
export { findLentVirtualenv, findStartedScript, findUsersVirtualenv } from './sandbox-policy.js'
export type { TestSource } from './source.js'
export { readStoredText, viewTree, viewTreeUncached } from './stored-tree.js'
export {
  openTestEnvironment,
  type TestEnvironment,
  type TestEnvironmentOptions,
  withOwnCheckouts,
  wrapSuites,
} from './test-environment.js'
export {
  filesOf,
  groupIds,
  idSet,
  listIds,
  movedTestMatcher,
  namesTest,
  pathMatcher,
  type TestRef,
  testIdMatcher,
  titlesOf,
} from './test-ids.js'
export { TestSurface } from './test-surface.js'
