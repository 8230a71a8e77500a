import { count } from '../../support/index.js'
import { type ParsedProject, writeInstrumentedTree } from '../change/parsed-project.js'
import { type AuditContext, deadlineOf } from '../context.js'
import type { Mutant } from '../mutants/mutant.js'
import { MutantRunner } from '../runs/mutant-runner.js'
import { type PlainRun, runPlain } from '../runs/plain-run.js'
import { type RepeatCounts, type TracedTest, type TracedTests, traceTests } from './trace.js'

/** The instrumented tree, and how the changed files' tests run on it with every mutant switched off. */
export interface DryRun extends TracedTests {
  runner: MutantRunner
  /** Mutants that cannot be built in: with them the code does not compile, or changes though they are switched off. */
  unviable: Set<Mutant>
}

const neighboursAtOnce = 20
const mostBisections = 24
const once = (files: string[]): RepeatCounts => new Map(files.map((file) => [file, 1]))

/** With no new test, some existing ones must show that instrumenting breaks nothing. */
const firstNeighbours = ({ change }: AuditContext) => (change.touched.length > 0 ? 0 : neighboursAtOnce)

/** Builds the mutants in, makes sure that this alone breaks nothing, and learns what the changed files' tests reach. */
export async function dryRun(context: AuditContext, parsed: ParsedProject): Promise<DryRun> {
  const { change } = context
  const repeats = once(parsed.neighbours.slice(0, firstNeighbours(context)))
  for (const file of change.touched.filter(change.suiteOf))
    repeats.set(file, parsed.testFiles.get(file)?.definitions.some(({ usesChance }) => usesChance) ? 10 : 3)
  context.show('finding what each test reaches')
  const first = await buildAndTrace(context, parsed, new Set(), repeats)
  return leaveOutBreakingMutants(context, parsed, first, repeats)
}

/** Learns what the other files' tests reach, a few files at a time: a slow one loses the results of all beside it. */
export async function traceNeighbours(context: AuditContext, parsed: ParsedProject, runner: MutantRunner) {
  const waiting = parsed.neighbours.slice(firstNeighbours(context))
  const found: TracedTests = { tests: [], problems: new Map() }
  while (waiting.length > 0 && Date.now() < deadlineOf(context, 0.6)) {
    context.show(`finding what each test reaches: ${count(waiting.length, 'file')} to go`)
    const files = waiting.splice(0, neighboursAtOnce * context.jobs)
    const { tests, problems } = await traceTests(runner, parsed, once(files), deadlineOf(context, 0.7))
    found.tests = found.tests.concat(tests)
    found.problems = new Map([...found.problems, ...problems])
  }
  return found
}

async function buildAndTrace(
  context: AuditContext,
  parsed: ParsedProject,
  unviable: Set<Mutant>,
  repeats: RepeatCounts,
) {
  const { runtime, settings } = context.environment
  const instrumented = await writeInstrumentedTree(runtime.store, context.change.files, parsed, unviable)
  const runner = new MutantRunner(context, instrumented, parsed.selfContained)
  if (settings.build && repeats.size > 0) await runner.tree.start()
  const { buildFailure } = runner.tree
  const traced: TracedTests = buildFailure
    ? { tests: [], problems: new Map([...repeats.keys()].map((file) => [file, `The build ${buildFailure}`])) }
    : await traceTests(runner, parsed, repeats, deadlineOf(context, 1))
  return { runner, unviable, ...traced }
}

/** Tells tests that fail by themselves from those that instrumenting broke, and leaves out the mutants to blame. */
async function leaveOutBreakingMutants(
  context: AuditContext,
  parsed: ParsedProject,
  first: DryRun,
  repeats: RepeatCounts,
) {
  const { change } = context
  const failing = first.tests.filter(
    ({ file, unusable }) => unusable?.kind === 'failing' && change.touched.includes(file),
  )
  const failingFiles = [...new Set([...first.problems.keys(), ...failing.map(({ file }) => file)])]
  if (failingFiles.length === 0) return first
  const plain = await runPlain(context, change.files, failingFiles)
  const isBroken = (traced: TracedTests) =>
    brokenByInstrumenting(traced, plain).length > 0 ||
    [...traced.problems.keys()].some((file) => plain.results.has(file))
  const breaks = async (kept: Mutant[]) => {
    context.show('looking for mutants that do not compile')
    const leftOut = new Set(parsed.mutants)
    for (const mutant of kept) leftOut.delete(mutant)
    return isBroken(await buildAndTrace(context, parsed, leftOut, once(failingFiles)))
  }
  const areMutantsToBlame = isBroken(first) && !(await breaks([]))
  const breaking = areMutantsToBlame ? await bisect(parsed.mutants, breaks, deadlineOf(context, 0.5)) : []
  // The checkout now holds another tree, so the runner is made again even if nothing is left out.
  const again = await buildAndTrace(context, parsed, new Set(breaking), areMutantsToBlame ? repeats : new Map())
  for (const file of first.runner.unshared) again.runner.unshared.add(file)
  const built = areMutantsToBlame ? again : { ...first, runner: again.runner }
  for (const test of brokenByInstrumenting(built, plain)) test.unusable = { ...test.unusable, kind: 'broken-by-audit' }
  for (const [file, message] of plain.problems) if (built.problems.has(file)) built.problems.set(file, message)
  return built
}

function brokenByInstrumenting({ tests }: TracedTests, { results }: PlainRun): TracedTest[] {
  return tests.filter(
    ({ file, name, unusable }) => unusable?.kind === 'failing' && results.get(file)?.get(name)?.outcome === 'passed',
  )
}

/** Narrows down mutants that are known to break something. When tries or time run out, it gives all that are in doubt. */
function bisect(all: Mutant[], breaks: (some: Mutant[]) => Promise<boolean>, deadline: number): Promise<Mutant[]> {
  let tries = 0
  const tryOut = (some: Mutant[]) => {
    tries++
    return breaks(some)
  }
  const search = async (some: Mutant[]): Promise<Mutant[]> => {
    if (some.length <= 1 || tries >= mostBisections || Date.now() > deadline) return some
    const [first, second] = [some.slice(0, some.length >> 1), some.slice(some.length >> 1)]
    if (!(await tryOut(first))) return search(second)
    const found = await search(first)
    return (await tryOut(second)) ? [...found, ...(await search(second))] : found
  }
  return search(all)
}
