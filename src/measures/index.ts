export { analyse } from './analysis/analyse.js'
export { type AttemptOutcome, type AttemptResult, attemptOutcome, summariseAttempts } from './analysis/attempts.js'
export { type ClaimLabels, claimLabelsPath, type Recall, readClaimLabels, recallPath } from './annotations.js'
export { keyOf, listGroups } from './group-by.js'
export type {
  AgentEstimate,
  BenchEstimate,
  BenchResults,
  Comparison,
  Estimate,
  EstimateRange,
  GroupName,
  GroupResult,
  Measure,
} from './results.js'
export {
  measureReviewers,
  type Review,
  type ReviewerResult,
  type ReviewItem,
  readReview,
  reviewPath,
} from './reviewers.js'
export { measuredFailures } from './rows/checked.js'
export { groupIntoCalls, isRoundEvent } from './rows/effort.js'
export { exportRows } from './rows/export.js'
export type { StepHistory } from './rows/history.js'
export { foundations, isGraded, type StepRow } from './rows/row.js'
export { readValidated } from './stored.js'
export { measureAttempt, readBenchmark, readStudy, type Study } from './study.js'
