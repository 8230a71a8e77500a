import { count } from '../support/text.js'
import type { Mutant } from './mutants/mutant.js'
import type { Lab } from './rounds/lab.js'
import { deadlineOf, labOf, runPlain, type Setting } from './setting.js'
import { instrumentedTree, type Specimen } from './specimen.js'
import { type Trace, trace } from './trace.js'

export interface Calibration extends Trace {
  lab: Lab
  /** Mutants that cannot be built in: with them the code does not compile, or changes though they are switched off. */
  unviable: Set<Mutant>
  /** The neighbours that there was no time for. */
  untraced: string[]
}

const mostTries = 24
const neighboursAtOnce = 20

/** Builds the mutants in, makes sure that this alone breaks nothing, and learns what every test reaches. */
export async function calibrate(setting: Setting, specimen: Specimen): Promise<Calibration> {
  const { grader, change } = setting
  const touched = change.touched.filter(change.suiteOf)
  const runsOf = (file: string) => (specimen.testFiles.get(file)?.definitions.some((each) => each.usesChance) ? 10 : 3)
  const waiting = [...specimen.neighbours]
  const once = (files: string[]) => files.map((file): [string, number] => [file, 1])
  const times = new Map([
    ...touched.map((file): [string, number] => [file, runsOf(file)]),
    ...once(waiting.splice(0, neighboursAtOnce)),
  ])

  grader.host.doing('finding what each test reaches')
  let unviable = new Set<Mutant>()
  let found = await traceWithout(setting, specimen, unviable, times)
  const isRed = ({ tests, problems }: Trace, file: string) =>
    problems.has(file) || tests.some((test) => test.file === file && test.trouble?.kind === 'red')
  const red = [...times.keys()].filter(
    (file) => isRed(found, file) && (touched.includes(file) || found.problems.has(file)),
  )
  if (red.length > 0) {
    const plain = await runPlain(setting, change.files, red)
    const victimsIn = ({ tests, problems }: Trace) => [
      ...tests.filter(
        ({ file, name, trouble }) =>
          trouble?.kind === 'red' && plain.results.get(file)?.get(name)?.outcome === 'passed',
      ),
      ...[...problems.keys()].filter((file) => plain.results.has(file)),
    ]
    const breaks = async (kept: Mutant[]) => {
      const leftOut = new Set(specimen.mutants)
      for (const mutant of kept) leftOut.delete(mutant)
      return victimsIn(await traceWithout(setting, specimen, leftOut, new Map(once(red)))).length > 0
    }
    if (victimsIn(found).length > 0) {
      grader.host.doing('looking for mutants that do not compile')
      unviable = new Set(
        (await breaks([])) ? [] : await culpritsAmong(specimen.mutants, breaks, deadlineOf(setting, 0.5)),
      )
    }
    // The checkout now holds another tree, so the lab is made again.
    const again = await traceWithout(setting, specimen, unviable, unviable.size > 0 ? times : new Map())
    for (const file of unviable.size > 0 ? [] : found.lab.unshared) again.lab.unshared.add(file)
    found = unviable.size > 0 ? again : { ...found, lab: again.lab }
    for (const victim of victimsIn(found))
      if (typeof victim !== 'string') victim.trouble = { ...victim.trouble, kind: 'unwatched' }
    for (const [file, message] of plain.problems) if (found.problems.has(file)) found.problems.set(file, message)
  }
  while (waiting.length > 0 && Date.now() < deadlineOf(setting, 0.4)) {
    grader.host.doing(`finding what each test reaches: ${count(waiting.length, 'file')} to go`)
    const more = await trace(
      found.lab,
      specimen,
      new Map(once(waiting.splice(0, neighboursAtOnce * setting.jobs))),
      deadlineOf(setting, 0.5),
    )
    found.tests.push(...more.tests)
  }
  const traced = new Set(found.tests.map(({ file }) => file))
  return { ...found, unviable, untraced: specimen.neighbours.filter((file) => !traced.has(file)) }
}

async function traceWithout(setting: Setting, specimen: Specimen, leftOut: Set<Mutant>, times: Map<string, number>) {
  const { grader, change } = setting
  const files = await instrumentedTree(grader.host.store, change.files, specimen, leftOut)
  const { lab, stage } = labOf(
    setting,
    files,
    specimen.sources.map(({ file }) => file),
  )
  if (grader.chain.settings.build && times.size > 0) await stage.enter(async () => {})
  if (!stage.buildFailure) return { lab, ...(await trace(lab, specimen, times, deadlineOf(setting, 1))) }
  return {
    lab,
    tests: [],
    problems: new Map([...times.keys()].map((file) => [file, `The build ${stage.buildFailure}`])),
  }
}

/** Halves a set that is known to break. When tries or time run out, all that is still in doubt is given up. */
async function culpritsAmong(
  mutants: Mutant[],
  breaks: (kept: Mutant[]) => Promise<boolean>,
  deadline: number,
): Promise<Mutant[]> {
  let tries = 0
  const search = async (some: Mutant[]): Promise<Mutant[]> => {
    if (some.length <= 1 || tries >= mostTries || Date.now() > deadline) return some
    const [first, second] = [some.slice(0, some.length >> 1), some.slice(some.length >> 1)]
    tries++
    if (!(await breaks(first))) return search(second)
    const found = await search(first)
    tries++
    return (await breaks(second)) ? [...found, ...(await search(second))] : found
  }
  return search(mutants)
}
