export { PreparedTree } from './prepared-tree.js'
export {
  type ReportedTest,
  RunnerMissing,
  runTests,
  type SuiteProblem,
  type SuiteResults,
  selectTests,
  suiteFor,
  type TestsToRun,
} from './run-tests.js'
export type { RunningService } from './running-service.js'
export { createSandboxPolicy, findLentVirtualenv, findStartedScript } from './sandbox-policy.js'
export { readStoredText, viewTree, viewTreeUncached } from './stored-tree.js'
export {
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
