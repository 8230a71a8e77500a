import { count } from '../../support/index.js'
import { instrumentedTree, type ParsedProject } from '../change/parsed-project.js'
import { type AuditContext, deadlineOf, labOf, type PlainRun, runPlain } from '../context.js'
import { culpritsAmong } from '../mutants/culprits.js'
import type { Mutant } from '../mutants/mutant.js'
import type { MutantRunner } from '../runs/mutant-runner.js'
import { type TracedTest, type TracedTests, trace } from './trace.js'

export interface Calibration extends TracedTests {
  lab: MutantRunner
  /** Mutants that cannot be built in: with them the code does not compile, or changes though they are switched off. */
  unviable: Set<Mutant>
}

/** How many times to run each test file. */
type Times = Map<string, number>

const neighboursAtOnce = 20
const once = (files: string[]): Times => new Map(files.map((file) => [file, 1]))

/** With no new test, some existing ones must show that building mutants in breaks nothing. */
const firstNeighbours = ({ change }: AuditContext) => (change.touched.length > 0 ? 0 : neighboursAtOnce)

/** Builds the mutants in, makes sure that this alone breaks nothing, and learns what the changed files' tests reach. */
export async function calibrate(setting: AuditContext, specimen: ParsedProject): Promise<Calibration> {
  const { grader, change } = setting
  const times = once(specimen.neighbours.slice(0, firstNeighbours(setting)))
  for (const file of change.touched.filter(change.suiteOf))
    times.set(file, specimen.testFiles.get(file)?.definitions.some(({ usesChance }) => usesChance) ? 10 : 3)
  grader.runtime.onActivity('finding what each test reaches')
  return mend(setting, specimen, await build(setting, specimen, new Set(), times), times)
}

/** Learns what the other files' tests reach, a few files at a time: a slow one loses the results of all beside it. */
export async function traceNeighbours(
  setting: AuditContext,
  specimen: ParsedProject,
  lab: MutantRunner,
): Promise<TracedTests> {
  const waiting = specimen.neighbours.slice(firstNeighbours(setting))
  const found: TracedTests = { tests: [], problems: new Map() }
  while (waiting.length > 0 && Date.now() < deadlineOf(setting, 0.6)) {
    setting.grader.runtime.onActivity(`finding what each test reaches: ${count(waiting.length, 'file')} to go`)
    const files = waiting.splice(0, neighboursAtOnce * setting.jobs)
    const { tests, problems } = await trace(lab, specimen, once(files), deadlineOf(setting, 0.7))
    found.tests = found.tests.concat(tests)
    found.problems = new Map([...found.problems, ...problems])
  }
  return found
}

async function build(
  setting: AuditContext,
  specimen: ParsedProject,
  unviable: Set<Mutant>,
  times: Times,
): Promise<Calibration> {
  const { grader, change } = setting
  const { lab, stage } = labOf(
    setting,
    await instrumentedTree(grader.runtime.store, change.files, specimen, unviable),
    specimen.selfContained,
  )
  if (grader.chain.settings.build && times.size > 0) await stage.use(async () => {})
  if (!stage.buildFailure) return { lab, unviable, ...(await trace(lab, specimen, times, deadlineOf(setting, 1))) }
  const problems = new Map([...times.keys()].map((file) => [file, `The build ${stage.buildFailure}`]))
  return { lab, unviable, tests: [], problems }
}

/** Tells tests that are red by themselves from those that the audit broke, and leaves out the mutants to blame. */
async function mend(
  setting: AuditContext,
  specimen: ParsedProject,
  first: Calibration,
  times: Times,
): Promise<Calibration> {
  const { grader, change } = setting
  const failing = first.tests.filter(({ file, trouble }) => trouble?.kind === 'red' && change.touched.includes(file))
  const red = [...new Set([...first.problems.keys(), ...failing.map(({ file }) => file)])]
  if (red.length === 0) return first
  const plain = await runPlain(setting, change.files, red)
  const isBroken = (found: TracedTests) =>
    victimsIn(found, plain).length > 0 || [...found.problems.keys()].some((file) => plain.results.has(file))
  const breaks = async (kept: Mutant[]) => {
    grader.runtime.onActivity('looking for mutants that do not compile')
    const leftOut = new Set(specimen.mutants)
    for (const mutant of kept) leftOut.delete(mutant)
    return isBroken(await build(setting, specimen, leftOut, once(red)))
  }
  const hasCulprits = isBroken(first) && !(await breaks([]))
  const culprits = hasCulprits ? await culpritsAmong(specimen.mutants, breaks, deadlineOf(setting, 0.5)) : []
  // The checkout now holds another tree, so the lab is made again even if nothing is left out.
  const again = await build(setting, specimen, new Set(culprits), hasCulprits ? times : new Map())
  for (const file of first.lab.unshared) again.lab.unshared.add(file)
  const built = hasCulprits ? again : { ...first, lab: again.lab }
  for (const test of victimsIn(built, plain)) test.trouble = { ...test.trouble, kind: 'unwatched' }
  for (const [file, message] of plain.problems) if (built.problems.has(file)) built.problems.set(file, message)
  return built
}

function victimsIn({ tests }: TracedTests, { results }: PlainRun): TracedTest[] {
  return tests.filter(
    ({ file, name, trouble }) => trouble?.kind === 'red' && results.get(file)?.get(name)?.outcome === 'passed',
  )
}
