export { addCopies } from './additions/add-copies.js'
export { addTickets, type PlanAdditions } from './additions/add-tickets.js'
export { type BacklogSteps, backlogAsBegun, backlogReaderVersion } from './additions/backlog-as-begun.js'
export { readTicketRecord, recordOfBacklog, writeTicketRecord } from './additions/ticket-record.js'
export type { Answer } from './answers/answer.js'
export { requestWithoutAnswers } from './answers/request.js'
export { namesCommand, namesExample, withoutRetiredExamples } from './answers/retired-examples.js'
export { saveAnswer } from './answers/save-answer.js'
export { pathsNamedIn } from './backlogs/background.js'
export {
  type OpenBacklog,
  planLikeness,
  readBacklog,
  readBacklogFolder,
  readGitHubBacklog,
} from './backlogs/read-backlog.js'
export { backlogFileIn } from './backlogs/trackers/ticket-folder.js'
export type { Chain, Step } from './chain.js'
export {
  type Check,
  checkKindOf,
  checkNameOf,
  hasCheckRunner,
  isDrafted,
  isExampleCheck,
  isExpectedToPassAtStart,
  isPersonCheck,
  isStoredCheck,
  writeCheck,
} from './checks/check-kinds.js'
export { baselineFile, commandText } from './checks/kinds/baseline.js'
export { keepsBehaviour } from './checks/kinds/behaviour.js'
export { withoutInlineScripts } from './checks/kinds/command.js'
export { readCheckCell } from './checks/read-cell.js'
export {
  checkCommandsOf,
  describeCheck,
  findUnmetNeeds,
  personTasksOf,
  testChecksOf,
  testFilesOf,
  waitsForPerson,
} from './checks/step-checks.js'
export {
  expandPattern,
  isClutter,
  isLicence,
  isOutside,
  pathMatcher,
  readPathKind,
  relativeTo,
  walkFolder,
} from './files.js'
export { type ChainFolder, type ChainManifest, chainFolderParts, isChainFolder } from './folder/manifest.js'
export { type FolderPlan, readChainFolder } from './folder/read-folder.js'
export { writeChainFolder } from './folder/write-folder.js'
export { type HarborArtifact, type HarborHealthCheck, tarExclusion } from './harbor/config.js'
export {
  type AllowedHosts,
  environmentsOf,
  type HarborEnvironment,
  type HarborStep,
  type HarborTask,
  harborConfigPath,
  isHarborTask,
  readHarborTask,
  secondsToMs,
  stepNamed,
} from './harbor/task.js'
export { findSecondUser, findUnsupportedFeatures } from './harbor/unsupported.js'
export { fillVariables, hostVariableNames, variableTablesOf } from './harbor/variables.js'
export { type PlanRow, type PlanTable, readRows } from './markdown/table.js'
export { PlanTableEditor } from './markdown/table-editor.js'
export { bareWords, normaliseTyped, readYesNo, saysNone } from './markdown/typed-text.js'
export { didYouMean, nearestName } from './nearest.js'
export { packageInstructions, packageOfPlan } from './package-instructions.js'
export { type PlanProblem, PlanProblems } from './problems.js'
export { type ReadingOptions, readAsBegun } from './read-as-begun.js'
export { createEmptyPlan, type Plan, parsePlan, readPlan, readPlanText } from './read-plan.js'
export { listSetting, mapSetting, parsedSetting, settingSchemas, textSetting } from './settings/schemas.js'
export type { ExaminerSetting, Settings } from './settings/settings.js'
export { identifyRows, StepIds } from './steps/ids.js'
export { writeLinks } from './steps/links.js'
export { joinedIdsOf } from './steps/test-first/join-steps.js'
export { placeholderRequest, writePlan } from './write-plan.js'
