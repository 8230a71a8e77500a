export {
  type Adviser,
  type Attempt,
  type AttemptWithAgent,
  plannedStep,
  type StepExaminer,
  type StepScripts,
  type Workspace,
  workspaceHistory,
} from './attempt.js'
export { examinerSpending, formatCost, roundUsage, totalSpending } from './budget.js'
export { describeDependency, isLockFile } from './change/dependencies.js'
export { summarizeChange } from './change/summarize-change.js'
export { comparisonsOf, resultIdOf } from './changes.js'
export { readCommitStyle } from './commit-message/commit-style.js'
export { findStepCommits, markMergedSteps, type StepCommit } from './commit-message/step-history.js'
export { writeSubject } from './commit-message/subject.js'
export { formatTrailer, readTrailers, trailerOf } from './commit-message/trailer.js'
export { rebuildCommits, saveWork } from './commit-work.js'
export { applyEvent, fold } from './fold.js'
export { runLoop } from './loop.js'
export { findLooseEnds, recordLeftOut, storedLeftOutFiles } from './loose-ends.js'
export { type Action, isAgentDue, next } from './next.js'
export { buildOutline, hasNewAnswers, hasSameRequest } from './outline.js'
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
export { type AgentTurn, type AgentTurnResult, askAgent, takeAgentTurn } from './round/ask-agent.js'
export { callWithWatchdog, conversationFolderName } from './round/call-agent.js'
export { ConsultingWorkspace, takeConsultingFolder } from './round/consulting-workspace.js'
export { readRoundMessage, startRound } from './round/round.js'
export { digestPath, transcriptPath } from './round/transcript.js'
export { type RoundReason, reasonForRound } from './round-reason.js'
export { pendingStep } from './schedule.js'
export { hashSealedFiles, type PlannedProject, withoutSealedPaths } from './sealed-files.js'
export { isSameWork, seenWork } from './seen-work.js'
export {
  type AcceptedStatus,
  type AttemptState,
  acceptedSteps,
  openRound,
  roundTimeLimit,
  type StepState,
  type StepWork,
  stateOfStep,
  weakestIsolation,
} from './state.js'
export {
  hasChangedNothing,
  isSentBack,
  newFailures,
  type Outcome,
  openQuestion,
  runOutcome,
  type Status,
  type StepStatus,
  stepStatuses,
} from './status.js'
