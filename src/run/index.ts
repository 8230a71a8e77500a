export { AttendedRun, findAttendedRun, withAttendedRun } from './attended.js'
export {
  type ChangeSource,
  type ComparedFile,
  compareFiles,
  listChangedFiles,
  sourceOfStep,
  treeAfter,
} from './changes/compare-trees.js'
export { generatedKindOf } from './changes/generated.js'
export { checkRunners } from './check-runners.js'
export { readCurrentChecks } from './current-checks.js'
export { answerStep, approveSteps, rejectStep } from './decide.js'
export { acceptsDecisionsWhileLive, listStoredDecisions, type StoredDecision } from './decisions/stored-decisions.js'
export { collectGarbage } from './gc.js'
export { type InitOptions, type InitResult, initPlan } from './init/init.js'
export type { EndedRun, LaunchedEvent } from './launch.js'
export { type AttemptParts, openAttempt } from './open-attempt.js'
export { openStep } from './open-step.js'
export { resumeRun } from './resume.js'
export {
  createJournal,
  createWorkTree,
  findRun,
  intentPath,
  journalPath,
  listRuns,
  openJournal,
  type Run,
  readRun,
  storePath,
} from './run-folder.js'
export { commitTests } from './sealed-tests.js'
export { startRun } from './start.js'
export { findSharedPort, findStepApp, type ServedStep, withStepApp } from './step-app.js'
export { type CodeDiff, diffStep } from './step-diff.js'
export { whyTakeMustWait } from './take/lock.js'
export { readRunToTake, readTakeOffer, refuseUnseenTake, seenTake, type TakeOffer } from './take/offer.js'
export type { StepLeftBehind } from './take/steps-to-take.js'
export { listSealedTestsToAdd, type TakeResult, takeRun } from './take/take.js'
export { validatePlan } from './validate.js'
export { type StepVerification, summarizeVerification, verifyStep } from './verify.js'
