export {
  type Adviser,
  type Attempt,
  type AttemptWithAgent,
  plannedStep,
  type StepScripts,
  type Workspace,
  workspaceHistory,
} from './attempt.js'
export { rebuildCommits, saveWork } from './branch.js'
export { formatCost, roundUsage, totalSpending } from './budget.js'
export { applyEvent, fold } from './fold.js'
export { runLoop } from './loop.js'
export { findLooseEnds, recordLeftOut, storedLeftOutFiles } from './loose-ends.js'
export { type Action, isAgentDue, next } from './next.js'
export { buildOutline } from './outline.js'
export { applyPatch, applyReference } from './prepared-trees.js'
export {
  attemptLeftProgress,
  openedProgress,
  type PreflightReport,
  type Progress,
  type ProgressOptions,
  type RecordedProgress,
  recordedProgress,
  reportPreflight,
  type SealReport,
} from './progress.js'
export { Recorder, tamperingMessage, voidIfTampered } from './recorder.js'
export { askAgent } from './round/ask-agent.js'
export { conversationFolderName } from './round/call-agent.js'
export { readClaim, startRound } from './round/round.js'
export { digestPath, transcriptPath } from './round/transcript.js'
export { hashSealedFiles, type PlannedProject, withoutSealedPaths } from './sealed-files.js'
export {
  type AcceptedStatus,
  type AttemptState,
  openRound,
  roundTimeLimit,
  type StepState,
  stateOfStep,
  weakestIsolation,
} from './state.js'
export {
  newFailures,
  type Outcome,
  pendingStep,
  runOutcome,
  type Status,
  type StepStatus,
  stepStatuses,
} from './status.js'
