export { inlineRustTests, inlineRustTestText } from './cargo/cargo-surface.js'
export { flattenLaunches, type ProgramLaunch, resolveLaunches, scriptNames } from './commands/launches.js'
export { type CommandTrace, traceCommand } from './commands/trace-command.js'
export { foldersUpToRepoRoot } from './common/exec.js'
export { normaliseOutput } from './common/reports.js'
export { detectSettings } from './detect-settings.js'
export { iniValue } from './files/ini.js'
export { parsePackageJson, stringEntries } from './files/package-json.js'
export { escapeGlob, joinPath } from './files/paths.js'
export { someFileMatches } from './files/read.js'
export { isTable, mixedToml, parseToml, valueAt } from './files/toml.js'
export { guessAppCommand } from './javascript/app-command.js'
export { findLocalImports, isJavaScriptFile, isJavaScriptTestFile } from './javascript/language.js'
export { findEnclosingPackage, holdsPackage } from './packages.js'
export { pytest } from './python/pytest.js'
export { isPythonFile, isPythonTestFile } from './python/python-files.js'
export { runners } from './registry.js'
export type {
  ExecContext,
  MixedFile,
  ProjectFiles,
  Runner,
  Suite,
  SuitePart,
  SuiteRun,
  SuiteSetting,
  Surface,
  TestSelection,
} from './runner.js'
export { findSuites } from './suites/find-suites.js'
export { runsOnlyLinters, splitIntoPrograms } from './suites/linters.js'
export { createRunnerSuite, defaultRunnerSetup } from './suites/runner-suite.js'
export { findRunnersInCommand, splitIntoSuites } from './suites/runners-in-command.js'
export { installScriptsOf, pythonInstallSurface } from './surface/install-scripts.js'
export { disableSuppression, replaceSuppressions } from './surface/suppressions.js'
export { hasTestName, isCheckScript, projectSurfaces } from './surface/surfaces.js'
export { findHelperSurface, findMentionedPaths, isCodeFile, isExpectedData } from './surface/test-helpers.js'
export { isToolSetting, manifestSettings, mayBeSetting, packageFolders } from './surface/tool-settings.js'
