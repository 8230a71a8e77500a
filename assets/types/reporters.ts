// Types for assets/runners/javascript.
import type { Test } from 'mocha'
import type { RunnerTask } from 'vitest'
import type { ResolvedConfig, TestProject, Vitest } from 'vitest/node'

export type { ReporterEvent } from '../../src/runners/javascript/reporter-events.js'
export type { TestOutcome as Outcome } from '../../src/test-results/index.js'

/** What src/runners/javascript writes to job.json. */
export interface Job {
  /** Whether to run the tests that the runner finds itself, as well as `files`. */
  all: boolean
  files: string[]
  /** The title of the canary. */
  canary: string
  /** For Vitest: the only files of the project that its configuration may load. */
  trusted?: string[]
  /** For Playwright: the project's configuration, the module of `test`, and how this start differs from the usual. */
  configFile?: string
  playwright?: string
  forced?: boolean
  isTrial?: boolean
  /** For Playwright: the ports of the plan's services, and the addresses on this machine that the tests spell out. */
  servicePorts?: number[]
  addresses?: string[]
  /** The rest is for node:test. */
  env: Record<string, string>
  options: string[]
  paths: string[]
  /** Whether to add the canary. */
  plants: boolean
  concurrency: number | null
  globalSetup?: string
}

/** The members that assertion libraries add to an error. */
export interface AssertionFailure extends Error {
  expected?: unknown
  actual?: unknown
  generatedMessage?: boolean
  /** Added by assert-values.cjs. */
  comparedValues?: string
  cause?: Partial<Error>
}

/** What the `expect` of Jest and that of Vitest have in common. */
export interface Expect {
  (actual: unknown): unknown
  extend(matchers: object, ...rest: unknown[]): void
}

/** What a test file imports from its runner. */
export interface TestModule {
  test: unknown
  it?: unknown
  describe?: unknown
  expect: Expect
}

export interface BunTestModule extends TestModule {
  test(...args: unknown[]): void
  it(...args: unknown[]): void
  afterAll(hook: () => Promise<void>): void
}

export interface AssertionLibraries {
  asserts: Pick<typeof import('node:assert'), 'strict'>[]
  expect?: Expect
  chai?: Pick<Chai.ChaiStatic, 'assert' | 'config' | 'expect'>
}

/** What a test file's process sends to node-test.cjs. */
export type NodeTestEvent =
  | { type: 'idle' | 'loaded' | 'unloaded' | 'reported' }
  | { type: 'exit'; code: number }
  | { type: 'canary'; code: number }
  | { type: 'uncaught'; message: string }
  | { type: 'late'; message: string }
  | { type: 'open'; name: string; nesting: number }
  | {
      type: 'close'
      name: string
      nesting: number
      isSuite: boolean
      /** node:test's `failureType`. */
      failure?: string
      message?: string
      isTodo: boolean
      /** Why the test is skipped, left to do or expected to fail. */
      reason?: string
    }

/** Node 20's types lack these members of a result. */
export interface NodeTestResult {
  expectFailure?: boolean | string
  details: { error?: Error & { code?: string; failureType?: string } }
}

export interface ProcessExit {
  code: number | null
  signal: string | null
  stdout: string
  stderr: string
}

/** Jest keeps its state under a symbol of the global object. */
export type JestGlobals = typeof import('@jest/globals') &
  Record<symbol, import('@jest/types').Circus.State | undefined>

/** Members that Mocha's published types leave out. */
declare module 'mocha' {
  interface Runner {
    _grep: RegExp
    _invert?: boolean
  }
  interface Runnable {
    retriedTest?(): Test | undefined
    originalTitle?: string
  }
}

/** Vitest 1 and 2 have other names for some members. */
export type VitestProject = Omit<TestProject, 'globTestFiles'> & {
  config: VitestConfig
  server?: TestProject['vite']
  globTestFiles(...filters: unknown[]): Promise<string[] | VitestFiles>
}
export type VitestConfig = ResolvedConfig & { globalSetup: string[]; poolMatchGlobs?: unknown[] }
export type VitestInstance = Omit<Vitest, 'config' | 'projects'> & { config: VitestConfig; projects: VitestProject[] }
export type VitestFiles = Awaited<ReturnType<TestProject['globTestFiles']>> & { isArray?: boolean }

/** An error as Vitest passes it on, from a test or from Vite. */
export type VitestError = NonNullable<NonNullable<RunnerTask['result']>['errors']>[number] & {
  VITEST_TEST_PATH?: string
  comparedValues?: string
  id?: string
  loc?: { file?: string }
}
