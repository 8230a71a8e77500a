export {
  attemptFolder,
  attemptsFolder,
  type Benchmark,
  type BenchmarkAgent,
  type BenchmarkChain,
  benchmarkFile,
  benchmarkSchema,
  benchmarkStoreFolder,
  type PlannedAttempt,
} from './benchmark.js'
export { describeFullDisk, ensureDiskSpace } from './disk-space.js'
export { Commits } from './git/commits.js'
export {
  blobOf,
  changedPaths,
  type FileEntry,
  type Files,
  fileModeOf,
  filterFiles,
  foldersOf,
  isLink,
  modeOf,
  overlayFiles,
  takeFrom,
} from './git/files.js'
export { askGit, type GitExit, git, gitBytes, quotePath, splitNul, tryGit } from './git/git.js'
export { type Head, isAncestorCommit, readSettledHead } from './git/head.js'
export { countChangedLines } from './git/line-counts.js'
export { largestObject } from './git/loose-objects.js'
export { reapply } from './git/merge.js'
export { listChangedPaths, mergeTrees, treeOfCommit } from './git/merge-trees.js'
export { moveHead } from './git/move-head.js'
export { readBlobs } from './git/read-blobs.js'
export { findRenames } from './git/renames.js'
export {
  findRepositoryFolders,
  findRoot,
  folderNameOf,
  isRepository,
  listIgnoredPaths,
  listUntracked,
  resolveCommit,
} from './git/repository.js'
export { listTree, plainGitEnv, Store, type TreeId } from './git/store.js'
export { carryUncommittedEdits } from './git/uncommitted-edits.js'
export type { EventOf, JournalEvent, RecordedEvent } from './journal/events.js'
export {
  type OpenQuestion,
  type Probe,
  type ProbeComparison,
  probeSchema,
  type Question,
  questionSchema,
} from './journal/examination.js'
export { type Finding, type Findings, findingsFile, findingsSchema } from './journal/findings.js'
export { Journal, readJournal, skippingEvents } from './journal/journal.js'
export type { ChainOutline, CheckSource, OutlineStep } from './journal/outline.js'
export { type AgentLimits, limitsSchema, type Policy, policySchema } from './journal/policy.js'
export { type CommitStyle, type Start, startSchema } from './journal/start.js'
export { addUsage, costOf, type Prices, tokenUsageSchema, type Usage } from './journal/usage.js'
export {
  describeApproval,
  type EditKind,
  type EditToApprove,
  editKinds,
  type Failure,
  itemsToApprove,
  type KnownErrors,
  nameOfEditKind,
  notRun,
  type PreStepResults,
  preStepResultsSchema,
  type Rename,
  rewardOf,
  type StartResults,
  startResultsSchema,
  statusOf,
  suiteOwner,
  type TestIds,
  type Verdict,
  verdictSchema,
} from './journal/verdict.js'
export type { ChangeSummary, LeftOut, StaleChecks } from './journal/work.js'
export { isLocked, type Lock, tryLock } from './lock.js'
export {
  findUncommittedWithSecrets,
  hasSecretName,
  holdsSecrets,
  isSecretCommitted,
  isSecretFile,
} from './secrets/secret-files.js'
export { readSecretHashes, recallSecrets, rememberSecrets } from './secrets/secret-hashes.js'
export {
  createSecretMask,
  isSettingsFile,
  readSecrets,
  type SecretMask,
  secretValues,
  spellingsOf,
} from './secrets/secrets.js'
export { benchmarksFolder, projectFolder, stateFolder } from './state-folder.js'
export { Checkout, type CheckoutStamps } from './workspace/checkout.js'
export { type HistoryCommit, hasOwnHistory } from './workspace/history.js'
export { createIgnoreTest, extractOuterIgnores, type Ignores, readTreeIgnores } from './workspace/ignores.js'
export type { HistorySource } from './workspace/project-history/source.js'
export { captureCheckout, captureStart, listCheckoutFiles, type StartExclusions } from './workspace/start.js'
export { isToolFolder } from './workspace/tool-paths.js'
export { TreeRepository } from './workspace/tree-repository.js'
export { readStamp, stampOf, visitFolder } from './workspace/walk.js'
export { type ExcludedFile, listExcludedFiles, listWork, readIgnoreRules } from './workspace/work-files.js'
export { GitWorkTree, type WorkTree } from './workspace/work-tree.js'
