export { folderProject, openChainFolder, storeFolderStart } from './chain-folder.js'
export {
  type BacklogSource,
  detectProjectSettings,
  type ProjectDetection,
  viewCheckout,
} from './detect-settings.js'
export {
  type Examination,
  hasExaminations,
  listUncheckedQuestions,
  readAddedProbes,
  readEveryExamination,
  readExamination,
  saveAddedProbes,
  saveExamination,
} from './examinations.js'
export { findPlan, readPlanOfRun, readPlanOrBacklog } from './find-plan.js'
export {
  agentCommandLine,
  chooseLimits,
  choosePolicy,
  type Flags,
  flagsSchema,
  type GivenFlags,
  mergeFlags,
} from './flags.js'
export { hookSignature, removeLocalSettings, withLocalSettings } from './local-settings.js'
export { type GradingOptions, openGrading, storeSealedFiles, withGrading, withTestEnvironment } from './open-grading.js'
export { describeProblem, findStep, hookFiles, openProject, PlanError, type Project, reopenProject } from './project.js'
export {
  collectAgentSecrets,
  collectSecrets,
  createAgentMask,
  createProjectMask,
  createRunMask,
  maskEvent,
  maskWithRemembered,
} from './secrets.js'
export { findSocketWarnings } from './socket-warnings.js'
