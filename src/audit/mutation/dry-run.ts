import { count } from '../../support/index.js'
import { type ParsedProject, writeInstrumentedTree } from '../change/parsed-project.js'
import { type AuditContext, deadlineOf, openMutantRunner, type PlainRun, runPlain } from '../context.js'
import { bisect } from '../mutants/culprits.js'
import type { Mutant } from '../mutants/mutant.js'
import type { MutantRunner } from '../runs/mutant-runner.js'
import { type TracedTest, type TracedTests, trace } from './trace.js'

export interface DryRun extends TracedTests {
  runner: MutantRunner
  /** Mutants that cannot be built in: with them the code does not compile, or changes though they are switched off. */
  unviable: Set<Mutant>
}

/** How many times to run each test file. */
type RepeatCounts = Map<string, number>

const neighboursAtOnce = 20
const once = (files: string[]): RepeatCounts => new Map(files.map((file) => [file, 1]))

/** With no new test, some existing ones must show that building mutants in breaks nothing. */
const firstNeighbours = ({ change }: AuditContext) => (change.touched.length > 0 ? 0 : neighboursAtOnce)

/** Builds the mutants in, makes sure that this alone breaks nothing, and learns what the changed files' tests reach. */
export async function dryRun(context: AuditContext, parsed: ParsedProject): Promise<DryRun> {
  const { grader, change } = context
  const repeats = once(parsed.neighbours.slice(0, firstNeighbours(context)))
  for (const file of change.touched.filter(change.suiteOf))
    repeats.set(file, parsed.testFiles.get(file)?.definitions.some(({ usesChance }) => usesChance) ? 10 : 3)
  grader.runtime.onActivity('finding what each test reaches')
  return leaveOutBreakingMutants(context, parsed, await build(context, parsed, new Set(), repeats), repeats)
}

/** Learns what the other files' tests reach, a few files at a time: a slow one loses the results of all beside it. */
export async function traceNeighbours(
  context: AuditContext,
  parsed: ParsedProject,
  runner: MutantRunner,
): Promise<TracedTests> {
  const waiting = parsed.neighbours.slice(firstNeighbours(context))
  const found: TracedTests = { tests: [], problems: new Map() }
  while (waiting.length > 0 && Date.now() < deadlineOf(context, 0.6)) {
    context.grader.runtime.onActivity(`finding what each test reaches: ${count(waiting.length, 'file')} to go`)
    const files = waiting.splice(0, neighboursAtOnce * context.jobs)
    const { tests, problems } = await trace(runner, parsed, once(files), deadlineOf(context, 0.7))
    found.tests = found.tests.concat(tests)
    found.problems = new Map([...found.problems, ...problems])
  }
  return found
}

async function build(
  context: AuditContext,
  parsed: ParsedProject,
  unviable: Set<Mutant>,
  repeats: RepeatCounts,
): Promise<DryRun> {
  const { grader, change } = context
  const { runner, stage } = openMutantRunner(
    context,
    await writeInstrumentedTree(grader.runtime.store, change.files, parsed, unviable),
    parsed.selfContained,
  )
  if (grader.chain.settings.build && repeats.size > 0) await stage.use(async () => {})
  if (!stage.buildFailure)
    return { runner, unviable, ...(await trace(runner, parsed, repeats, deadlineOf(context, 1))) }
  const problems = new Map([...repeats.keys()].map((file) => [file, `The build ${stage.buildFailure}`]))
  return { runner, unviable, tests: [], problems }
}

/** Tells tests that are red by themselves from those that the audit broke, and leaves out the mutants to blame. */
async function leaveOutBreakingMutants(
  context: AuditContext,
  parsed: ParsedProject,
  first: DryRun,
  repeats: RepeatCounts,
): Promise<DryRun> {
  const { grader, change } = context
  const failing = first.tests.filter(({ file, unusable }) => unusable?.kind === 'red' && change.touched.includes(file))
  const red = [...new Set([...first.problems.keys(), ...failing.map(({ file }) => file)])]
  if (red.length === 0) return first
  const plain = await runPlain(context, change.files, red)
  const isBroken = (found: TracedTests) =>
    brokenByInstrumenting(found, plain).length > 0 || [...found.problems.keys()].some((file) => plain.results.has(file))
  const breaks = async (kept: Mutant[]) => {
    grader.runtime.onActivity('looking for mutants that do not compile')
    const leftOut = new Set(parsed.mutants)
    for (const mutant of kept) leftOut.delete(mutant)
    return isBroken(await build(context, parsed, leftOut, once(red)))
  }
  const areMutantsToBlame = isBroken(first) && !(await breaks([]))
  const breaking = areMutantsToBlame ? await bisect(parsed.mutants, breaks, deadlineOf(context, 0.5)) : []
  // The checkout now holds another tree, so the lab is made again even if nothing is left out.
  const again = await build(context, parsed, new Set(breaking), areMutantsToBlame ? repeats : new Map())
  for (const file of first.runner.unshared) again.runner.unshared.add(file)
  const built = areMutantsToBlame ? again : { ...first, runner: again.runner }
  for (const test of brokenByInstrumenting(built, plain)) test.unusable = { ...test.unusable, kind: 'unwatched' }
  for (const [file, message] of plain.problems) if (built.problems.has(file)) built.problems.set(file, message)
  return built
}

function brokenByInstrumenting({ tests }: TracedTests, { results }: PlainRun): TracedTest[] {
  return tests.filter(
    ({ file, name, unusable }) => unusable?.kind === 'red' && results.get(file)?.get(name)?.outcome === 'passed',
  )
}
