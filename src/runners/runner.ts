import type { Command, Exit } from '../sandbox/index.js'
import type { Report } from '../test-results/index.js'

/** A read-only view of a tree. Paths are relative and use `/`. */
export interface ProjectFiles {
  files: readonly string[]
  read(path: string): Promise<string | undefined>
}

/** What decides how tests run and what they assert. The grader replaces all of it with the frozen version. */
export interface Surface {
  /** Globs for test files, their helpers, fixtures and snapshots. */
  tests: string[]
  /** Globs for files that the runner loads by itself: its settings, and hooks such as `conftest.py`. */
  settings: string[]
  /** Names of settings files that a runner also looks for in the folders above its own. */
  inherited?: string[]
  mixed: MixedFile[]
}

/** A file that holds both the project's own configuration and the runner's. */
export interface MixedFile {
  glob: string
  /**
   * Returns `current` with the runner's keys as `frozen` has them; either is undefined where the file is absent.
   * Returns `current` itself, byte for byte, when those keys agree. Never throws, whatever `current` holds.
   */
  freeze(frozen: string | undefined, current: string | undefined): string | undefined
}

/** A tree that is ready to be tested. */
export interface ExecContext {
  /** The absolute path of the folder to test. */
  root: string
  /** The absolute path of the repository, where `root` is a folder inside it. */
  repoRoot?: string
  /** An empty, writable folder outside the tree, for reports and helper scripts. */
  scratch: string
  /** A writable folder that lasts between runs, for compiled output only. */
  cache: string
  /** The environment that `exec` gives to commands. */
  env: Readonly<Record<string, string>>
  /** The loopback ports of the plan's services, which serve this tree. */
  servicePorts?: number[]
  /** Whether the agent wrote or changed the file at this path from the top of the repository. */
  isAgentFile?(path: string): boolean
  /** Runs a program in the sandbox, under the checks' time limit. `cwd` defaults to `root`; `env` is added. */
  exec(
    argv: string[],
    options?: Partial<Pick<Command, 'cwd' | 'env' | 'onOutput' | 'timeoutMs' | 'signal'>>,
  ): Promise<Exit>
}

export interface TestSelection {
  /** Whether to run everything that the runner finds by itself. */
  all: boolean
  /** Existing test files to run whether or not the runner would find them. */
  files: string[]
  /** The ids of the only tests that matter. A runner may leave the others out. */
  tests?: string[]
  /** Set to learn whether the tests can run here at all. A runner may then stop when its first tests all fail. */
  isTrial?: boolean
}

export type SuiteRun =
  /** Code that does not load or compile, and a runner that crashed or was cut short, are problems in the report. */
  | { kind: 'ran'; report: Report }
  | { kind: 'timed-out' }
  /** The runner itself is absent. The message says what to install. */
  | { kind: 'missing'; message: string }

/** A runner, set up for one folder of a project. Every path in and out is relative to the repository. */
export interface Suite {
  /** The runner's name, as users know it, or else the command. */
  name: string
  /** Absent for a command whose runner tieoff does not drive. */
  runner?: Runner
  /** The folder, or `''` for the top of the repository. */
  dir: string
  /** The project's own command that runs it, if it has one, and the folder to give that in. */
  startedBy?: { command: string; dir: string }
  /** False when it is there only to run sealed test files, so that its other tests are not required. */
  required: boolean
  /** Set for an end-to-end suite that the plan does not name. It is required only if some test of it passes at the start. */
  mayBeLeftOut?: boolean
  surface: Surface
  /** Whether the file is in this suite's folder and language. */
  canRun(file: string): boolean
  /** Whether the file's name marks it as holding tests, rather than helpers, data or source. */
  isTestFile(file: string): boolean
  /** What the test command does beside starting the runner. */
  parts?: SuitePart[]
  /** `context.root` is the top of the repository. */
  run(context: ExecContext, selection: TestSelection): Promise<SuiteRun>
}

/** A linter or a preparation that the project's test command runs. */
export interface SuitePart {
  /** As a shell at the top of the repository would take it. */
  command: string
  /** A run of the suite leaves these out. */
  isLinter: boolean
  run(context: ExecContext): Promise<SuiteRun>
}

/** How a project starts its runner: variables set before the command, and the arguments after the runner's name. */
export interface RunnerInvocation {
  env: Record<string, string>
  args: string[]
  /** The suite's folder as it was when the run started. */
  startFiles?: ProjectFiles
}

/** What the runners of one language have in common. */
export interface LanguageTraits {
  /** A folder gets at most one detected runner for each language. */
  language: string
  /** Files that mark the top of a package. */
  manifests: string[]
  /** Whether the file is in this language. */
  canRun(file: string): boolean
  /** Whether a file that does not load fails only its own tests. A compiler fails a whole package for one. */
  loadsFilesApart?: boolean
  /** Whether a package inside another has a suite of its own. Otherwise the outer suite runs it. */
  hasSeparatePackages?: boolean
  /** Whether package.json's test script, where there is one, alone says what the suite is. */
  usesTestScript?: boolean
  /** Guesses a plan's `setup`, `build` and `always`. */
  detector?: CommandDetector
}

/** One test runner. Every path in and out, and `context.root`, is relative to the suite's folder. */
export interface Runner extends LanguageTraits {
  name: string
  /** A command that succeeds where the runner is installed, and prints its version. */
  versionCommand: string[]
  /** A command that starts the runner on all its tests, and does nothing else. */
  defaultCommand: string
  /** The command to give an agent, where the project's files decide how the runner starts. */
  commandFor?(project: ProjectFiles): string
  /** What gets a process of its own. */
  isolation: 'file' | 'folder' | 'none'
  /** Whether a repeat of a test can differ from its first run: a hash seed can be set, or the test be run alone. */
  variesRuns?: boolean
  /** Whether it can run only `TestSelection.tests`, in their usual order, while it still loads every file. */
  selectsTests?: boolean
  /** Another runner that can run the tests which were written for this one. */
  alsoRunBy?: Runner
  /** Set for a runner that needs browsers or a served app. It runs beside the other runner of its language. */
  endToEnd?: EndToEndTraits
  /** Whether a test file's imports say that no other runner can run it. */
  isImportedBy?(text: string): boolean
  /** Whether this is the runner for a test file when the project gives no hint. */
  isUsualFor?(text: string): boolean
  /** Whether the project's files point to this runner. */
  detect(project: ProjectFiles): Promise<boolean>
  /** The runner's arguments if these words start it, as in `npx vitest run` or `python -m pytest -q`. */
  recognise(words: string[]): string[] | undefined
  /** Includes what the project's settings and the invocation name: setup files, test folders, a settings file. */
  surface(project: ProjectFiles, invocation: RunnerInvocation): Promise<Surface>
  isTestFile(file: string): boolean
  run(context: ExecContext, invocation: RunnerInvocation, selection: TestSelection): Promise<SuiteRun>
}

/** How to tell an end-to-end runner's test files from those of the runner beside it. */
interface EndToEndTraits {
  isOwnFile(project: ProjectFiles, file: string): Promise<boolean>
  /** The same for any path, those of files that are yet to be written too. */
  findOwnFiles(project: ProjectFiles): Promise<(file: string) => boolean>
}

/** One entry of the plan's `suite` setting. */
export interface SuiteSetting {
  dir: string
  /** Detected when absent. */
  command?: string
  /** A path or glob, relative to `dir`, of the reports that the command writes. */
  report?: string
}

/** How to install, build and check one folder. */
export interface FolderCommands {
  setup?: string
  build?: string
  always: string[]
}

/** One program that CI starts, itself or through the project's scripts. */
export interface CiCommand {
  /** Without wrappers such as `uv run` or `npx`. */
  words: string[]
  dir: string
  env: Record<string, string>
  /** Whether a plan may take it over: it always runs, holds no variable or expression, and rewrites no files. */
  isPlain: boolean
  /** Whether a JavaScript package manager starts it. */
  isInScript: boolean
}

export interface DetectionHints {
  /** The names of the runners that the folder's suite uses. */
  runners: string[]
  /** What CI and the Makefile run in the folder or below it. */
  ci: CiCommand[]
  isInstalled(program: string): boolean
  /** The whole repository, and the folder's place in it. */
  project: ProjectFiles
  dir: string
  /** The top of the workspace that the folder is a member of. The install is taken from there. */
  workspace?: string
}

/** Guesses the commands of one kind of project. */
export interface CommandDetector {
  /** Files that mark a folder as a project of this kind. */
  manifests: string[]
  /** Whether a folder inside another project of this kind needs commands of its own. */
  standsAlone(folder: ProjectFiles): boolean
  commands(folder: ProjectFiles, hints: DetectionHints): Promise<FolderCommands>
}
