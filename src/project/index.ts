export { folderProject, openChainFolder, validateChainFolder } from './chain-folder.js'
export { detectProjectSettings, initPlan, readPlanOrBacklog } from './find-plan.js'
export {
  agentCommandLine,
  chooseLimits,
  choosePolicy,
  type Flags,
  flagsSchema,
  type GivenFlags,
  mergeFlags,
} from './flags.js'
export { hashSealedFiles } from './keys.js'
export {
  type GradingOptions,
  openGrading,
  openGradingContext,
  withGrader,
  withTestEnvironment,
} from './open-grading.js'
export { buildOutline } from './outline.js'
export {
  describeProblem,
  findPlan,
  findStep,
  hookFiles,
  openProject,
  PlanError,
  type Project,
  withoutSealedPaths,
} from './project.js'
export {
  collectAgentSecrets,
  collectSecrets,
  createAgentMask,
  createProjectMask,
  createRunMask,
  maskEvent,
  maskWithRemembered,
} from './secrets.js'
