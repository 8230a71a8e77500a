import { z } from 'zod'
import { detectSettings, type Runner } from '../../runners/index.js'
import { findProgram } from '../../sandbox/index.js'
import type { Files } from '../../store/index.js'
import { CannotRunError, clip, oneLine } from '../../support/index.js'
import { RunnerMissing } from '../../test-environment/index.js'
import type { MineContext } from '../context.js'
import type { Commit } from '../history/commits.js'
import { canary, installedCopies } from './installed-copies.js'
import type { PathKinds } from './path-kinds.js'
import { go, java, rust } from './recipes/compiled.js'
import { javascript } from './recipes/javascript.js'
import { python } from './recipes/python.js'
import type { Ecosystem, SetupRecipe } from './recipes/recipe.js'
import { passing, type TreeResults, whyUnusable } from './results.js'
import type { SuiteEntry } from './suite-command.js'
import { CachedTestRunner, toolchains } from './test-runner.js'

const ecosystems: Record<Runner['language'], Ecosystem> = { python, javascript, go, rust, java }
const fixed = { TZ: 'UTC', LC_ALL: 'C.UTF-8' }
const firstLimitMs = 15 * 60_000

export class NoEnvironment extends CannotRunError {}

const chosen = z.object({
  about: z.string(),
  setup: z.string().optional(),
  build: z.string().optional(),
  isPinned: z.boolean(),
  toolchain: z.string(),
  versions: z.array(z.string()),
  suiteMs: z.number(),
})

/** One environment, for one stretch of history. */
export interface MiningEnvironment extends z.infer<typeof chosen> {
  lab: CachedTestRunner
  paths: PathKinds
  warnings: string[]
}

export interface EnvironmentNeeds {
  newest: Commit
  /** As far back as the chain is likely to reach. */
  oldest: Commit
  language?: Runner['language']
  suite: SuiteEntry[]
  paths: PathKinds
}

/** Tries one recipe after another until the tests run at both ends of the history, and pins what that installed. */
export async function chooseEnvironment(dig: MineContext, brief: EnvironmentNeeds): Promise<MiningEnvironment> {
  const { options, trees, cache, meter } = dig
  const { suite, paths, language } = brief
  const model = await trees.of(brief.newest)
  const recipes = await recipesFor(dig, brief)
  const key = ['environment', brief.newest.id, recipes, suite, toolchains()]
  const found = await cache.getOrCompute(key, chosen, () => tryRecipes(dig, brief, recipes, model))
  const seconds = Math.ceil(found.suiteMs / 1000)
  const limitMs = options.checkTimeoutMs ?? Math.max(120, 10 * seconds) * 1000
  // A test that hangs then fails by itself, and the rest of its file still counts.
  const testSeconds = options.testTimeoutMs
    ? options.testTimeoutMs / 1000
    : Math.min(Math.max(10, Math.ceil(seconds / 6)), limitMs / 8000)
  const env = {
    ...fixed,
    ...(language === 'python' && { PYTHONHASHSEED: '0', TIEOFF_TEST_SECONDS: String(testSeconds) }),
  }
  const lab = new CachedTestRunner(
    dig,
    model,
    { setup: found.setup, build: found.build, suite, env },
    found.isPinned,
    limitMs,
  )
  meter.stage(
    [found.toolchain, paths.suites.map(({ name }) => name).join(', '), found.about].filter(Boolean).join('; '),
    true,
  )
  meter.stage('checking that the tests exercise the tree')
  try {
    return {
      ...found,
      lab,
      paths,
      warnings: [
        ...(await canary(dig, lab, paths, [model, await trees.of(brief.oldest)])),
        ...(await installedCopies(dig, model, found.versions)),
      ],
    }
  } catch (error) {
    await lab.pool.close()
    throw error
  }
}

async function recipesFor(
  { options, trees }: MineContext,
  { newest, oldest, language, suite }: EnvironmentNeeds,
): Promise<SetupRecipe[]> {
  if (options.setup !== undefined) return [{ about: 'the given setup', setup: options.setup || undefined }]
  const endOf = async (commit: Commit) => ({ project: trees.project(await trees.of(commit)), date: commit.date })
  const era = { newest: await endOf(newest), oldest: await endOf(oldest), command: suite[0]?.command ?? '' }
  const { settings } = await detectSettings(era.newest.project, [], (program) => findProgram(program) !== undefined)
  const [setup, build] = [settings.setup, settings.build].map((commands) => commands.join(' && ') || undefined)
  const all: SetupRecipe[] = [
    ...(language ? await ecosystems[language].recipes(era) : []),
    { about: "the project's own setup", setup },
    { about: "the project's own setup and build", setup, build },
  ]
  return all.filter(
    (each, index) => all.findIndex((other) => other.setup === each.setup && other.build === each.build) === index,
  )
}

async function tryRecipes(
  dig: MineContext,
  brief: EnvironmentNeeds,
  recipes: SetupRecipe[],
  model: Files,
): Promise<z.infer<typeof chosen>> {
  const { suite, paths, language } = brief
  const ends = [model, await dig.trees.of(brief.oldest)]
  const faults: string[] = []
  let best: { score: number; found: z.infer<typeof chosen> } | undefined
  for (const [index, { about, setup, build, pin }] of recipes.entries()) {
    dig.meter.stage(`building an environment from ${about}`)
    const lab = new CachedTestRunner(
      dig,
      model,
      { setup, build, suite, env: fixed },
      pin !== undefined,
      dig.options.checkTimeoutMs ?? firstLimitMs,
    )
    try {
      const runs: TreeResults[] = []
      for (const files of ends) runs.push(await lab.tryOut(files))
      const ailments = runs.map((run) => whyUnusable(run, paths))
      const sound = runs.filter((_, end) => !ailments[end])
      if (sound.length === 0) faults.push(`With ${about}: ${ailments[0]}`)
      const flaw = ailments.find(Boolean) ?? runs.flatMap(({ problems }) => problems)[0]?.message
      if (flaw) dig.meter.stage(`with ${about}, not all of the history runs: ${clip(oneLine(flaw), 300)}`, true)
      const score = sound.reduce((sum, run) => sum + passing(run, paths).length, 0)
      if (score > (best?.score ?? 0)) {
        const files = ends[ailments.indexOf(undefined)] ?? model
        const [toolchain = '', ...versions] = language ? await lab.ask(files, ecosystems[language].versions) : []
        const suiteMs = Math.max(...sound.map(({ slowestMs }) => slowestMs))
        best = {
          score,
          found: {
            about,
            setup: pin ? pin(versions) : setup,
            build,
            isPinned: lab.isPinned,
            toolchain,
            versions,
            suiteMs,
          },
        }
      }
      // The project's own setup is a last resort: it pins nothing, and runs again whenever a manifest changes.
      if (flaw === undefined || (best && !recipes[index + 1]?.pin)) break
    } catch (error) {
      if (!(error instanceof RunnerMissing)) throw error
      faults.push(`With ${about}: ${error.message}`)
    } finally {
      await lab.pool.close()
    }
  }
  if (best) return best.found
  throw new NoEnvironment(
    `No environment could be built in which the tests run. Give one with --setup and --suite.\n${faults[0]}`,
  )
}
