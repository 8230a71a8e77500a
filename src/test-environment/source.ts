import type { Settings } from '../plan/index.js'
import type { Surface } from '../runners/index.js'
import type { Files, Store } from '../store/index.js'

type SetupSetting = 'image' | 'setup' | 'build' | 'env' | 'services' | 'network' | 'allow' | 'examiner'

/** The settings that bear on how a tree is installed and tested. */
export type TestSettings = Pick<Settings, SetupSetting | 'suite' | 'always' | 'checkTimeoutMs'> & { checks?: string }

/** What a test environment is opened from. */
export interface TestSource {
  /** The user's checkout, or a chain folder. No command can see it. */
  root: string
  store: Store
  /** The tree in which to detect the suites. */
  files: Files
  /** The commit of the user's checkout that `files` come from. */
  head?: string
  settings: Partial<TestSettings>
  /** Untracked files and folders of the checkout to bring into every tree. */
  copies?: string[]
  /** Commands that checks will run. The sandbox shows them the paths that they name. */
  commands?: string[]
  /** The command line of an agent that will run in this sandbox too. */
  agentCommand?: string
  /** Set when `root` is a chain folder. The chains beside it and the repository that it was mined from are hidden too. */
  chainFolder?: { minedFrom?: string; isPinned?: boolean }
  /** Set where every tree comes from the repository's history, and none is an agent's work. */
  isHistoryOnly?: boolean
  /** Files in or beside the checkout that no command may read, the plan first. */
  sealedPaths?: string[]
  /** The files that checks will lay over a tree, and the test files that they will run. */
  sealedFiles?: Files
  checkFiles?: string[]
  /** More of the test surface than the runners know of. By default, the tests inside Rust source files. */
  surfaces?: Surface[]
}

export type FullSource = ReturnType<typeof completeSource>

export function completeSource(source: TestSource) {
  const { copies = [], commands = [], sealedPaths = [], checkFiles = [] } = source
  const sealedFiles: Files = source.sealedFiles ?? new Map()
  const settings: TestSettings = { env: {}, services: {}, network: false, allow: [], always: [], ...source.settings }
  return { ...source, settings, copies, commands, sealedPaths, sealedFiles, checkFiles }
}
