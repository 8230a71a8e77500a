import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { GradingContext } from '../../grading/index.js'
import { parsePlan, writePlan } from '../../plan/index.js'
import { folderProject, openGradingContext } from '../../project/index.js'
import { findProgram } from '../../sandbox/index.js'
import type { Files } from '../../store/index.js'
import { Interrupted, realPath } from '../../support/index.js'
import type { MineContext } from '../context.js'
import { Pool, quietly } from '../pool.js'
import type { RunPurpose } from '../progress.js'
import { indexResults, storedResults, type TreeResults } from './results.js'
import { runOnce, stageFor, type TreeRunOptions } from './run-once.js'
import type { MinedSuite } from './suite-command.js'

/** A plan's settings, as its front matter spells them. */
export interface EnvironmentSettings {
  setup?: string
  build?: string
  suite: MinedSuite[]
  env: Record<string, string>
}

/** Runs the tests of any tree in one environment: sandboxed, as the grader would, and never twice. */
export class CachedTestRunner {
  readonly pool: Pool

  constructor(
    private readonly context: MineContext,
    /** The tree that the suite is detected in. */
    private readonly newestTree: Files,
    readonly settings: EnvironmentSettings,
    readonly isPinned: boolean,
    readonly limitMs: number,
  ) {
    this.pool = new Pool(context.options.jobs, () => this.#open())
  }

  /** Differs wherever the same tree could give other results. */
  get key(): unknown {
    return [this.settings, this.limitMs, findToolchains()]
  }

  async run(purpose: RunPurpose, files: Files, wish: TreeRunOptions = {}): Promise<TreeResults> {
    // Runs from the cache start no process that could be stopped.
    if (this.context.progress.options.signal?.aborted) throw new Interrupted()
    const { tests, seed = 1, explainsAsserts } = wish
    const key = ['run', this.key, [...files].sort(), wish.files?.toSorted(), tests?.toSorted(), seed, explainsAsserts]
    const run = await this.context.cache.getOrCompute(key, storedResults, () =>
      this.pool.use((grader) => this.context.progress.timeRun(purpose, () => runOnce(grader, files, wish))),
    )
    return indexResults(run)
  }

  /** A run that is not remembered, since whoever sees it fail may well mend the machine. */
  async runUncached(files: Files): Promise<TreeResults> {
    return indexResults(
      await this.pool.use((grader) => this.context.progress.timeRun('environment', () => runOnce(grader, files, {}))),
    )
  }

  /** The lines that a command prints in the environment. */
  readOutput(files: Files, command: string): Promise<string[]> {
    return this.pool.use(async (grader) => {
      const { stdout } = await (await stageFor(grader, files)).use((site) => site.exec(['/bin/sh', '-c', command]))
      return stdout.split('\n').filter(Boolean)
    })
  }

  close(): Promise<void> {
    return this.pool.close()
  }

  async #open(): Promise<GradingContext> {
    const { draftFolder: root, repo, trees, progress } = this.context
    const watcher = progress.options
    mkdirSync(root, { recursive: true })
    const text = writePlan(repo.name, this.settings, [])
    const { path, chain } = parsePlan(text, join(root, 'CHAIN.md'), root)
    const folder = {
      root,
      repository: repo.name,
      minedFrom: repo.path,
      surface: [],
      isPinned: this.isPinned,
      startFiles: [],
      modeOf: () => undefined,
      commits: {},
    }
    const settings = { ...chain.settings, checkTimeoutMs: this.limitMs }
    const project = folderProject({ path, chain: { ...chain, settings }, sealed: [], problems: [], folder })
    const start = { tree: await trees.store.write(this.newestTree), ignores: {}, submodules: [], committed: {} }
    return (
      await openGradingContext(project, trees.store, start, {
        ...quietly(watcher),
        roundLimitMs: this.limitMs,
        agentCommand: this.context.options.writer?.command,
      })
    ).grader
  }
}

/** Which toolchains would be used. PATH itself differs from one shell to the next. */
export function findToolchains(): string[] {
  const programs = ['python3', 'node', 'go', 'cargo', 'java', 'mvn'].flatMap((name) => findProgram(name) ?? [])
  return [process.version, ...programs.flatMap((program) => [program, realPath(program)])]
}
