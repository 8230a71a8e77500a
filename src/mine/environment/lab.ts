import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { parsePlan } from '../../chain/plan.js'
import { writePlan } from '../../chain/write.js'
import { folderProject } from '../../engine/chain-folder.js'
import { openGrader } from '../../engine/grader.js'
import type { Grader } from '../../grading/assignment.js'
import { runTests } from '../../grading/run-tests.js'
import { SetupFailed } from '../../grading/stage.js'
import { checkStage } from '../../grading/stages.js'
import type { Site, Suite } from '../../runners/runner.js'
import { findProgram } from '../../sandbox/tools.js'
import type { Files } from '../../store/files.js'
import { Interrupted } from '../../support/errors.js'
import { realPath } from '../../support/paths.js'
import type { Dig } from '../dig.js'
import type { Purpose } from '../meter.js'
import { Pool } from '../pool.js'
import type { SuiteEntry } from './suite.js'

/** A plan's settings, as its front matter spells them. */
export interface Spelt {
  setup?: string
  build?: string
  suite: SuiteEntry[]
  env: Record<string, string>
}

export interface Wish {
  /** The whole suite when absent. */
  files?: string[]
  tests?: string[]
  /** The hash seed. Runs that differ in it are also cached apart, so it stands for a repeat in any language. */
  seed?: number
  /** Whether a failed `assert` has to show its values. */
  isExplained?: boolean
}

const tested = z.object({
  id: z.string(),
  file: z.string(),
  outcome: z.enum(['passed', 'failed', 'skipped', 'flaky']),
  message: z.string().optional(),
})
const stored = z.object({
  tests: z.array(tested),
  problems: z.array(z.object({ file: z.string().optional(), message: z.string() })),
  timedOut: z.boolean(),
  /** Set when the setup or the build failed. */
  isUnbuilt: z.boolean().optional(),
  slowestMs: z.number(),
})
export type Tested = z.infer<typeof tested>
export type Run = Omit<z.infer<typeof stored>, 'tests'> & { tests: Map<string, Tested> }

export const passes = (run: Run, id: string) => run.tests.get(id)?.outcome === 'passed'

/** Runs the tests of any tree in one environment: sandboxed, as the grader would, and never twice. */
export class Lab {
  readonly pool: Pool

  constructor(
    private readonly dig: Dig,
    /** The tree that the suite is detected in. */
    private readonly model: Files,
    readonly settings: Spelt,
    readonly isPinned: boolean,
    readonly limitMs: number,
  ) {
    this.pool = new Pool(dig.options.jobs, () => this.#open())
  }

  /** Differs wherever the same tree could give other results. */
  get key(): unknown {
    return [this.settings, this.limitMs, toolchains()]
  }

  async run(purpose: Purpose, files: Files, wish: Wish = {}): Promise<Run> {
    // Runs from the cache start no process that could be stopped.
    if (this.dig.watcher.signal?.aborted) throw new Interrupted()
    const { tests, seed = 1, isExplained } = wish
    const key = ['run', this.key, [...files].sort(), wish.files?.toSorted(), tests?.toSorted(), seed, isExplained]
    const run = await this.dig.cache.through(key, stored, () =>
      this.pool.use((grader) => this.dig.meter.timed(purpose, () => runOnce(grader, files, wish))),
    )
    return opened(run)
  }

  /** A run that is not remembered, since whoever sees it fail may well mend the machine. */
  async tryOut(files: Files): Promise<Run> {
    return opened(
      await this.pool.use((grader) => this.dig.meter.timed('environment', () => runOnce(grader, files, {}))),
    )
  }

  /** The lines that a command prints in the environment. */
  ask(files: Files, command: string): Promise<string[]> {
    return this.pool.use(async (grader) => {
      const { stdout } = await (await stageFor(grader, files)).enter((site) => site.exec(['/bin/sh', '-c', command]))
      return stdout.split('\n').filter(Boolean)
    })
  }

  async #open(): Promise<Grader> {
    const { draft: root, source, trees, watcher } = this.dig
    mkdirSync(root, { recursive: true })
    const text = writePlan(source.name, this.settings, [])
    const { path, chain } = parsePlan(text, join(root, 'CHAIN.md'), root)
    const folder = {
      root,
      repository: source.name,
      minedFrom: source.path,
      surface: [],
      isPinned: this.isPinned,
      startFiles: [],
      modeOf: () => undefined,
      commits: {},
    }
    const settings = { ...chain.settings, checkTimeoutMs: this.limitMs }
    const project = folderProject({ path, chain: { ...chain, settings }, sealed: [], problems: [], folder })
    const start = { tree: await trees.store.write(this.model), ignores: {}, submodules: [], committed: {} }
    return (
      await openGrader(project, trees.store, start, {
        ...quietly(watcher),
        roundLimitMs: this.limitMs,
        agentCommand: this.dig.options.writer?.command,
      })
    ).grader
  }
}

/** Which toolchains would be used. PATH itself differs from one shell to the next. */
export function toolchains(): string[] {
  const programs = ['python3', 'node', 'go', 'cargo', 'java', 'mvn'].flatMap((name) => findProgram(name) ?? [])
  return [process.version, ...programs.flatMap((program) => [program, realPath(program)])]
}

/** Passes on what is running, but not the opening of each grader. */
export function quietly({ signal, onProgress }: Dig['watcher']): Dig['watcher'] {
  return { signal, onProgress: (progress) => progress.type !== 'opened' && onProgress?.(progress) }
}

function opened(run: z.infer<typeof stored>): Run {
  return { ...run, tests: new Map(run.tests.map((test) => [test.id, test])) }
}

function stageFor(grader: Grader, files: Files) {
  return checkStage(grader, { left: files, source: files, graded: files, sealed: new Map() }, undefined)
}

async function runOnce(
  grader: Grader,
  files: Files,
  { files: chosen, tests, seed = 1, isExplained }: Wish,
): Promise<z.infer<typeof stored>> {
  // Rewriting asserts and printing traces take a third of a short run of pytest, and change no outcome.
  const hastened = (env: Site['env']) => ({
    PYTEST_ADDOPTS: `${env.PYTEST_ADDOPTS ?? ''} --tb=no${isExplained ? '' : ' --assert=plain'}`,
  })
  const seeded = (site: Site): Site => ({
    ...site,
    env: { ...site.env, PYTHONHASHSEED: String(seed) },
    exec: (argv, options) =>
      site.exec(argv, { ...options, env: { ...options?.env, ...hastened({ ...site.env, ...options?.env }) } }),
  })
  const suites = grader.suites.map(
    (suite): Suite => ({ ...suite, run: (site, selection) => suite.run(seeded(site), { ...selection, tests }) }),
  )
  const stage = await stageFor(grader, files)
  const stopped = (message: string) => ({
    tests: [],
    problems: [{ message }],
    timedOut: false,
    isUnbuilt: true,
    slowestMs: 0,
  })
  try {
    await stage.enter(async () => {})
    if (stage.buildFailure) return stopped(`The build ${stage.buildFailure}`)
    const results = await runTests({ ...grader, suites }, stage, { whole: chosen ? [] : suites, files: chosen ?? [] })
    return {
      tests: [...results.tests.values()].map(({ id, file, outcome, message }) => ({
        id,
        file,
        outcome,
        message: message?.slice(0, 1000),
      })),
      problems: results.problems.map(({ file, message }) => ({ file, message })),
      timedOut: results.timedOut,
      slowestMs: stage.slowestMs,
    }
  } catch (error) {
    // An outage says nothing about the tree, so it must not be remembered.
    if (error instanceof SetupFailed && !error.failure.isOutage)
      return stopped(error.failure.message.replace(/^`.*?` (?=exited with|did not finish)/s, 'The setup '))
    throw error
  }
}
