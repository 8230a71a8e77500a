import { sum } from 'd3-array'
import { z } from 'zod'
import { detectSettings, type Runner } from '../../runners/index.js'
import { findProgram } from '../../sandbox/index.js'
import type { Files } from '../../store/index.js'
import { CannotRunError, clip, oneLine } from '../../support/index.js'
import { RunnerMissing } from '../../test-environment/index.js'
import { cacheEntry, type MineContext } from '../context.js'
import type { Commit } from '../history/commits.js'
import { checkTestsUseTree, findInstalledCopies } from './installed-copies.js'
import type { PathKinds } from './path-kinds.js'
import { ecosystems } from './recipes/ecosystems.js'
import type { SetupRecipe } from './recipes/recipe.js'
import { indexResults, passing, type TreeResults, whyUnusable } from './results.js'
import type { MinedSuite } from './suite-command.js'
import { CachedTestRunner, findToolchains } from './test-runner.js'

const fixedVariables = { TZ: 'UTC', LC_ALL: 'C.UTF-8' }
const firstLimitMs = 15 * 60_000

export class NoEnvironment extends CannotRunError {}

const chosenSetup = z.object({
  /** How it was made, for a person. */
  about: z.string(),
  setup: z.string().optional(),
  build: z.string().optional(),
  /** Whether `setup` names every version, and reads nothing of the tree. */
  isPinned: z.boolean(),
  toolchain: z.string(),
  versions: z.array(z.string()),
  suiteMs: z.number(),
})
type ChosenSetup = z.infer<typeof chosenSetup>

/** The setup under which the tests of one range of commits run. */
export type MiningEnvironment = ChosenSetup & { warnings: string[] }

export interface EnvironmentNeeds {
  newest: Commit
  /** As far back as the chain is likely to reach. */
  oldest: Commit
  language?: Runner['language']
  suite: MinedSuite[]
  paths: PathKinds
}

/** Tries one recipe after another until the tests run at both ends of the history, and pins what that installed. */
export async function chooseEnvironment(context: MineContext, needs: EnvironmentNeeds) {
  const { options, trees, cache, progress } = context
  const { suite, paths, language } = needs
  const ends = await Promise.all([trees.of(needs.newest), trees.of(needs.oldest)])
  const recipes = await listRecipes(context, needs)
  const key = ['environment', needs.newest.id, recipes, suite, findToolchains()]
  const choose = () => tryRecipes(context, needs, recipes, ends)
  // The choice is kept even if another recipe only timed out, since every cached run depends on its time limit.
  const chosen = await cache.getOrCompute(key, cacheEntry(chosenSetup), choose)
  const { setup, build, isPinned, toolchain, about, versions } = chosen
  const suiteSeconds = Math.ceil(chosen.suiteMs / 1000)
  const limitMs = options.checkTimeoutMs ?? Math.max(120, 10 * suiteSeconds) * 1000
  // A test that hangs then fails by itself, and the rest of its file still counts.
  const testSeconds = options.testTimeoutMs
    ? options.testTimeoutMs / 1000
    : Math.min(Math.max(10, Math.ceil(suiteSeconds / 6)), limitMs / 8000)
  const pythonVariables = { PYTHONHASHSEED: '0', TIEOFF_TEST_SECONDS: String(testSeconds) }
  const env = { ...fixedVariables, ...(language === 'python' && pythonVariables) }
  const testRunner = new CachedTestRunner(context, ends[0], { setup, build, suite, env }, isPinned, limitMs)
  progress.note([toolchain, paths.suites.map(({ name }) => name).join(', '), about].filter(Boolean).join('; '))
  progress.show('checking that the tests exercise the tree')
  try {
    const warnings = [
      ...(await checkTestsUseTree(context, testRunner, paths, ends)),
      ...(await findInstalledCopies(context, ends[0], versions)),
    ]
    return { environment: { ...chosen, warnings }, testRunner }
  } catch (error) {
    await testRunner.pool.close()
    throw error
  }
}

async function listRecipes({ options, trees }: MineContext, needs: EnvironmentNeeds): Promise<SetupRecipe[]> {
  if (options.setup !== undefined) return [{ about: 'the given setup', setup: options.setup.trim() || undefined }]
  const readEnd = async (commit: Commit) => ({ project: await trees.view(commit), date: commit.date })
  const [newest, oldest] = await Promise.all([readEnd(needs.newest), readEnd(needs.oldest)])
  const command = needs.suite[0]?.command ?? ''
  const { settings } = await detectSettings(newest.project, [], (program) => findProgram(program) !== undefined)
  const [setup, build] = [settings.setup, settings.build].map((commands) => commands.join(' && ') || undefined)
  const all: SetupRecipe[] = [
    ...((await ecosystems[needs.language ?? '']?.recipes({ newest, oldest, command })) ?? []),
    { about: "the project's own setup", setup },
    { about: "the project's own setup and build", setup, build },
  ]
  return all.filter((each) => each === all.find((other) => other.setup === each.setup && other.build === each.build))
}

/** Gives the recipe under which the most tests pass. `ends` are the newest tree and the oldest. */
async function tryRecipes(context: MineContext, needs: EnvironmentNeeds, recipes: SetupRecipe[], ends: [Files, Files]) {
  const { progress, options } = context
  const { suite, paths, language } = needs
  const limitMs = options.checkTimeoutMs ?? firstLimitMs
  const ecosystem = ecosystems[language ?? '']
  const failures: string[] = []
  let best: { passed: number; chosen: ChosenSetup } | undefined
  for (const [index, { about, setup, build, pin }] of recipes.entries()) {
    progress.show(`building an environment from ${about}`)
    const isPinned = pin !== undefined
    const settings = { setup, build, suite, env: fixedVariables }
    const testRunner = new CachedTestRunner(context, ends[0], settings, isPinned, limitMs)
    try {
      const runs: TreeResults[] = []
      // These runs are not cached, since the user may well repair the machine after a failure.
      for (const files of ends) runs.push(indexResults(await testRunner.runUncached('environment', files)))
      const reasons = runs.map((results) => whyUnusable(results, paths))
      const usable = runs.filter((_, end) => !reasons[end])
      if (usable.length === 0) failures.push(`With ${about}: ${reasons[0]}`)
      const flaw = reasons.find(Boolean) ?? runs.flatMap(({ problems }) => problems)[0]?.message
      if (flaw) progress.note(`with ${about}, not all of the history runs: ${clip(oneLine(flaw), 300)}`)
      const passed = sum(usable, (results) => passing(results, paths).length)
      if (passed > (best?.passed ?? 0)) {
        const files = ends[reasons.indexOf(undefined)] ?? ends[0]
        const [toolchain = '', ...versions] = ecosystem ? await testRunner.readOutput(files, ecosystem.versions) : []
        const suiteMs = Math.max(...usable.map(({ slowestMs }) => slowestMs))
        const pinned = pin ? pin(versions) : setup
        best = { passed, chosen: { about, setup: pinned, build, isPinned, toolchain, versions, suiteMs } }
      }
      // The project's own setup is a last resort: it pins nothing, and runs again whenever a manifest changes.
      if (flaw === undefined || (best && !recipes[index + 1]?.pin)) break
    } catch (error) {
      if (!(error instanceof RunnerMissing)) throw error
      failures.push(`With ${about}: ${error.message}`)
    } finally {
      await testRunner.pool.close()
    }
  }
  if (best) return best.chosen
  throw new NoEnvironment(
    `No environment could be built in which the tests run. Give one with --setup and --suite.\n${failures[0]}`,
  )
}
