import { mkdirSync } from 'node:fs'
import { SetupFailed } from '../../environment/index.js'
import type { ExecContext, Suite } from '../../runners/index.js'
import { findProgram } from '../../sandbox/index.js'
import type { Files } from '../../store/index.js'
import { Interrupted, realPath } from '../../support/index.js'
import {
  openTestEnvironment,
  prepareTree,
  runTestsOn,
  type TestEnvironment,
  wrapSuites,
} from '../../test-environment/index.js'
import type { MineContext } from '../context.js'
import type { RunPurpose } from '../progress.js'
import { EnvironmentPool } from './pool.js'
import { indexResults, ranOutOfTime, type StoredResults, storedResults, type TreeResults } from './results.js'
import { type MinedSuite, withFolders } from './suite-command.js'

/** The settings of a mined plan, as its front matter spells them. */
interface MinedSettings {
  setup?: string
  build?: string
  suite: MinedSuite[]
  env: Record<string, string>
}

interface TreeRunOptions {
  /** The whole suite when absent. */
  files?: string[]
  tests?: string[]
  /** The hash seed. Runs that differ in it are also cached apart, so it stands for a repeat in any language. */
  seed?: number
  /** Whether a failed `assert` has to show its values. */
  explainsAsserts?: boolean
}

/** Runs the tests of any tree in one environment: sandboxed, as the grader would, and never twice. */
export class CachedTestRunner {
  readonly pool: EnvironmentPool<TestEnvironment>

  constructor(
    private readonly context: MineContext,
    /** The tree in which the suite is detected. */
    newestTree: Files,
    readonly settings: MinedSettings,
    isPinned: boolean,
    readonly limitMs: number,
  ) {
    const { draftFolder, repo, trees, options, progress } = context
    const source = {
      root: draftFolder,
      store: trees.store,
      files: newestTree,
      settings: { ...settings, suite: withFolders(settings.suite), checkTimeoutMs: limitMs },
      chainFolder: { minedFrom: repo.path, isPinned },
      isHistoryOnly: true,
      agentCommand: options.writer?.command,
    }
    const onActivity = (activity: string) => progress.onProgress({ type: 'doing', activity })
    this.pool = new EnvironmentPool(options.jobs, () => {
      mkdirSync(draftFolder, { recursive: true })
      return openTestEnvironment(source, { signal: progress.signal, onActivity })
    })
  }

  /** Differs wherever the same tree could give other results. */
  get key(): unknown {
    return [this.settings, this.limitMs, findToolchains()]
  }

  async run(purpose: RunPurpose, tree: Files, options: TreeRunOptions = {}): Promise<TreeResults> {
    const { cache, progress } = this.context
    // A cached run starts no process that could be stopped.
    if (progress.signal?.aborted) throw new Interrupted()
    const { files, tests, seed = 1, explainsAsserts } = options
    const key = ['run', this.key, [...tree].sort(), files?.toSorted(), tests?.toSorted(), seed, explainsAsserts]
    const compute = () => this.runUncached(purpose, tree, options)
    // The machine may only have been busy, so the next `tieoff mine` tries again.
    const retentionOf = (results: StoredResults) => (ranOutOfTime(results) ? 'memory' : 'disk')
    return indexResults(await cache.getOrCompute(key, storedResults, compute, retentionOf))
  }

  runUncached(purpose: RunPurpose, tree: Files, options: TreeRunOptions = {}): Promise<StoredResults> {
    return this.pool.use((environment) =>
      this.context.progress.timeRun(purpose, () => runTree(environment, tree, options)),
    )
  }

  /** The lines that a command prints in the environment. */
  readOutput(tree: Files, command: string): Promise<string[]> {
    return this.pool.use(async (environment) => {
      const prepared = await prepareTree(environment, tree)
      const { stdout } = await prepared.use(({ exec }) => exec(['/bin/sh', '-c', command]))
      return stdout.split('\n').filter(Boolean)
    })
  }
}

/** Which toolchains would be used. PATH itself differs from one shell to the next. */
export function findToolchains(): string[] {
  const programs = ['python3', 'node', 'go', 'cargo', 'java', 'mvn'].flatMap((name) => findProgram(name) ?? [])
  return [process.version, ...programs.flatMap((program) => [program, realPath(program)])]
}

/** A setup or a build that fails is a result too. */
async function runTree(given: TestEnvironment, tree: Files, options: TreeRunOptions): Promise<StoredResults> {
  const environment = wrapSuites(given, (suite) => withRunOptions(suite, options))
  const prepared = await prepareTree(environment, tree)
  const unbuilt = { tests: [], timedOut: false, isUnbuilt: true, slowestMs: 0 }
  try {
    await prepared.start()
    if (prepared.buildFailure) return { ...unbuilt, problems: [{ message: `The build ${prepared.buildFailure}` }] }
    const selection = options.files ? { files: options.files } : { whole: environment.suites }
    const { tests, problems, timedOut } = await runTestsOn(prepared, selection)
    const clipped = [...tests.values()].map((test) => ({ ...test, message: test.message?.slice(0, 1000) }))
    // Parsing drops the fields that are not stored.
    return storedResults.parse({ tests: clipped, problems, timedOut, slowestMs: prepared.slowestMs })
  } catch (error) {
    // An outage says nothing about the tree, so it must not be cached.
    if (!(error instanceof SetupFailed) || error.failure.isOutage) throw error
    const message = error.failure.message.replace(/^`.*?` (?=exited with|did not finish)/s, 'The setup ')
    return { ...unbuilt, problems: [{ message }] }
  }
}

function withRunOptions(suite: Suite, { tests, seed = 1, explainsAsserts }: TreeRunOptions): Suite {
  // Rewriting asserts and printing traces take a third of a short run of pytest, and change no outcome.
  const fasterPytest = `--tb=no${explainsAsserts ? '' : ' --assert=plain'}`
  const adapt = (execContext: ExecContext): ExecContext => ({
    ...execContext,
    env: { ...execContext.env, PYTHONHASHSEED: String(seed) },
    exec(argv, options) {
      const given = options?.env?.PYTEST_ADDOPTS ?? execContext.env.PYTEST_ADDOPTS ?? ''
      const env = { ...options?.env, PYTEST_ADDOPTS: `${given} ${fasterPytest}` }
      return execContext.exec(argv, { ...options, env })
    },
  })
  return { ...suite, run: (execContext, selection) => suite.run(adapt(execContext), { ...selection, tests }) }
}
