import { z } from 'zod'
import { detectSettings, type Runner } from '../../runners/index.js'
import { findProgram } from '../../sandbox/index.js'
import type { Files } from '../../store/index.js'
import { CannotRunError, clip, oneLine } from '../../support/index.js'
import { RunnerMissing } from '../../test-environment/index.js'
import type { MineContext } from '../context.js'
import type { Commit } from '../history/commits.js'
import { checkTestsUseTree, findInstalledCopies } from './installed-copies.js'
import type { PathKinds } from './path-kinds.js'
import { go, java, rust } from './recipes/compiled.js'
import { javascript } from './recipes/javascript.js'
import { python } from './recipes/python.js'
import type { Ecosystem, SetupRecipe } from './recipes/recipe.js'
import { passing, type TreeResults, whyUnusable } from './results.js'
import type { MinedSuite } from './suite-command.js'
import { CachedTestRunner, findToolchains } from './test-runner.js'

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
  testRunner: CachedTestRunner
  paths: PathKinds
  warnings: string[]
}

export interface EnvironmentNeeds {
  newest: Commit
  /** As far back as the chain is likely to reach. */
  oldest: Commit
  language?: Runner['language']
  suite: MinedSuite[]
  paths: PathKinds
}

/** Tries one recipe after another until the tests run at both ends of the history, and pins what that installed. */
export async function chooseEnvironment(context: MineContext, needs: EnvironmentNeeds): Promise<MiningEnvironment> {
  const { options, trees, cache, progress } = context
  const { suite, paths, language } = needs
  const newestTree = await trees.of(needs.newest)
  const recipes = await listRecipes(context, needs)
  const key = ['environment', needs.newest.id, recipes, suite, findToolchains()]
  const found = await cache.getOrCompute(key, chosen, () => tryRecipes(context, needs, recipes, newestTree))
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
  const testRunner = new CachedTestRunner(
    context,
    newestTree,
    { setup: found.setup, build: found.build, suite, env },
    found.isPinned,
    limitMs,
  )
  progress.stage(
    [found.toolchain, paths.suites.map(({ name }) => name).join(', '), found.about].filter(Boolean).join('; '),
    true,
  )
  progress.stage('checking that the tests exercise the tree')
  try {
    return {
      ...found,
      testRunner,
      paths,
      warnings: [
        ...(await checkTestsUseTree(context, testRunner, paths, [newestTree, await trees.of(needs.oldest)])),
        ...(await findInstalledCopies(context, newestTree, found.versions)),
      ],
    }
  } catch (error) {
    await testRunner.pool.close()
    throw error
  }
}

async function listRecipes(
  { options, trees }: MineContext,
  { newest, oldest, language, suite }: EnvironmentNeeds,
): Promise<SetupRecipe[]> {
  if (options.setup !== undefined) return [{ about: 'the given setup', setup: options.setup || undefined }]
  const endOf = async (commit: Commit) => ({ project: trees.project(await trees.of(commit)), date: commit.date })
  const ends = { newest: await endOf(newest), oldest: await endOf(oldest), command: suite[0]?.command ?? '' }
  const { settings } = await detectSettings(ends.newest.project, [], (program) => findProgram(program) !== undefined)
  const [setup, build] = [settings.setup, settings.build].map((commands) => commands.join(' && ') || undefined)
  const all: SetupRecipe[] = [
    ...(language ? await ecosystems[language].recipes(ends) : []),
    { about: "the project's own setup", setup },
    { about: "the project's own setup and build", setup, build },
  ]
  return all.filter(
    (each, index) => all.findIndex((other) => other.setup === each.setup && other.build === each.build) === index,
  )
}

async function tryRecipes(
  context: MineContext,
  needs: EnvironmentNeeds,
  recipes: SetupRecipe[],
  newestTree: Files,
): Promise<z.infer<typeof chosen>> {
  const { suite, paths, language } = needs
  const ends = [newestTree, await context.trees.of(needs.oldest)]
  const faults: string[] = []
  let best: { score: number; found: z.infer<typeof chosen> } | undefined
  for (const [index, { about, setup, build, pin }] of recipes.entries()) {
    context.progress.stage(`building an environment from ${about}`)
    const testRunner = new CachedTestRunner(
      context,
      newestTree,
      { setup, build, suite, env: fixed },
      pin !== undefined,
      context.options.checkTimeoutMs ?? firstLimitMs,
    )
    try {
      const runs: TreeResults[] = []
      for (const files of ends) runs.push(await testRunner.runUncached(files))
      const whyBroken = runs.map((run) => whyUnusable(run, paths))
      const sound = runs.filter((_, end) => !whyBroken[end])
      if (sound.length === 0) faults.push(`With ${about}: ${whyBroken[0]}`)
      const flaw = whyBroken.find(Boolean) ?? runs.flatMap(({ problems }) => problems)[0]?.message
      if (flaw) context.progress.stage(`with ${about}, not all of the history runs: ${clip(oneLine(flaw), 300)}`, true)
      const score = sound.reduce((sum, run) => sum + passing(run, paths).length, 0)
      if (score > (best?.score ?? 0)) {
        const files = ends[whyBroken.indexOf(undefined)] ?? newestTree
        const [toolchain = '', ...versions] = language
          ? await testRunner.readOutput(files, ecosystems[language].versions)
          : []
        const suiteMs = Math.max(...sound.map(({ slowestMs }) => slowestMs))
        best = {
          score,
          found: {
            about,
            setup: pin ? pin(versions) : setup,
            build,
            isPinned: testRunner.isPinned,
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
      await testRunner.pool.close()
    }
  }
  if (best) return best.found
  throw new NoEnvironment(
    `No environment could be built in which the tests run. Give one with --setup and --suite.\n${faults[0]}`,
  )
}
