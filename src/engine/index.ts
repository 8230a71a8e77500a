export { setAdviser } from './advice.js'
export {
  type Attempt,
  type AttemptWithAgent,
  plannedStep,
  Recorder,
  type StepScripts,
  type Workspace,
  workspaceHistory,
} from './attempt.js'
export { rebuildCommits, saveWork } from './branch.js'
export { formatCost, totalSpending } from './budget.js'
export { conflictTask, findUnsettledConflicts } from './conflicts.js'
export { applyEvent, fold } from './fold.js'
export { recordLeftOut, storedLeftOutFiles, type WorkInFolder } from './left-out.js'
export { runLoop } from './loop.js'
export { type Action, type CallAction, isAgentDue, next } from './next.js'
export { applyPatch, applyReference } from './prepared-trees.js'
export {
  attemptLeftProgress,
  type Progress,
  type ProgressOptions,
  type RecordedProgress,
  recordedProgress,
} from './progress.js'
export { askAgent } from './round/ask-agent.js'
export { conversationFolderName } from './round/call-agent.js'
export { claimsDone } from './round/claims.js'
export { claimOf, startRound } from './round/round.js'
export { digestPath, transcriptPath } from './round/transcript.js'
export {
  type AcceptedStatus,
  type AttemptState,
  openRound,
  roundTimeLimit,
  type StepState,
  type StepWork,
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
export { tamperingMessage, voidIfTampered } from './tampering.js'
