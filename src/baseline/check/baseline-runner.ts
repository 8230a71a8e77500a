import {
  type CaseOutcome,
  type CheckContext,
  type CheckOutcome,
  type CheckRunner,
  commandRunner,
  type GradingContext,
} from '../../grading/index.js'
import { type Check, commandText } from '../../plan/index.js'
import { CannotRunError, decodeText, formatDuration } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import { type Baseline, type Expectation, baselineSchema as schema } from '../format.js'
import { compare } from '../masks/compare.js'
import { observe } from '../observe/observe.js'
import { captureReferenceTree, type Reference, withReference } from './reference.js'
import { compareSpeed, timeOf } from './speed.js'

type BaselineCheck = Extract<Check, { kind: 'baseline' }>

/** One grading of one baseline. */
interface BaselineCheckRun {
  baseline: Baseline
  grader: GradingContext
  stage: PreparedTree
  moment: CheckContext['phase']
}

const speed = 'speed'
const nameOf = ({ name }: BaselineCheck) => `baseline: ${name}`

export const baselineRunner: CheckRunner<BaselineCheck> = {
  name: nameOf,

  async run(check, _site, stage, grader, { phase: moment }) {
    const baseline = await load(check, grader)
    const trial = { baseline, grader, stage, moment }
    const { cases = [], notes } = await (baseline.against
      ? againstReference(check.name, trial)
      : againstRecording(trial))
    const command = commandRunner.name({ kind: 'command', command: commandText(baseline.command), keeps: false })
    const lead = baseline.requests ? '' : `$ ${command}\n`
    return {
      cases: cases.map(({ name, failure }) => ({
        name: name ? `${nameOf(check)} > ${name}` : nameOf(check),
        failure: failure && lead + failure,
      })),
      notes: notes?.map((note) => `${nameOf(check)} ${note}`),
    }
  },
}

async function load({ name, recording }: BaselineCheck, { runtime: host, sealed }: GradingContext): Promise<Baseline> {
  const entry = sealed.get(recording?.file ?? '')
  const parsed = schema.safeParse(entry && JSON.parse(decodeText(await host.store.read(entry))))
  if (parsed.success) return parsed.data
  const where = parsed.error.issues[0]?.path.join('.')
  throw new CannotRunError(
    `The baseline ${name} is damaged at "${where}". Restore it, or record it again with --force.`,
  )
}

async function againstRecording(
  trial: BaselineCheckRun,
  expected: Expectation[] = trial.baseline.cases,
): Promise<CheckOutcome> {
  const { baseline, grader, stage, moment } = trial
  const cases = compare(expected, await observe(baseline, grader, stage))
  if (moment !== 'before' || cases.every(({ failure }) => failure === undefined)) return { cases }
  // A failure before the step makes a later pass proof, so a stray one must not count.
  const again = compare(expected, await observe(baseline, grader, stage))
  return { cases: cases.map((each, index) => (each.failure === undefined ? each : (again[index] ?? each))) }
}

async function againstReference(name: string, trial: BaselineCheckRun): Promise<CheckOutcome> {
  const { baseline, grader, stage, moment } = trial
  const tree = await captureReferenceTree(grader, baseline)
  const untimed = (failure: string): CaseOutcome[] => (baseline.faster ? [{ name: speed, failure }] : [])
  if (moment === 'preview') {
    const { cases = [] } = await againstRecording(trial)
    return { cases: [...cases, ...untimed('is timed only at its step')] }
  }
  return withReference({ name, baseline, grader, stage, tree }, async (reference) => {
    const expected = await reference.expectations()
    const { cases = [] } = await againstRecording(trial, expected)
    if (!baseline.faster || cases.some(({ failure }) => failure !== undefined))
      return { cases: [...cases, ...untimed('is timed only once the output is right')] }
    const { failure, note } = await timeAgainst(reference, expected, baseline.faster, trial)
    return { cases: [...cases, { name: speed, failure }], notes: note && moment === 'own' ? [note] : [] }
  })
}

async function timeAgainst(
  reference: Reference,
  expected: Expectation[],
  least: number,
  { baseline, grader, stage }: BaselineCheckRun,
) {
  let wrong: CaseOutcome | undefined
  const candidate = async () => {
    const observed = await observe(baseline, grader, stage)
    wrong ??= compare(expected, observed).find(({ failure }) => failure !== undefined)
    return timeOf(observed)
  }
  const { ratio, referenceMs, candidateMs } = await compareSpeed(
    async () => timeOf(await reference.run()),
    candidate,
    least,
  )
  if (wrong) return { failure: `gave another answer while it was timed: ${wrong.name}\n${wrong.failure}` }
  const show = (ms: number) => (ms < 1000 ? `${ms}ms` : formatDuration(ms))
  const measured = `${(Math.floor(ratio * 100) / 100).toFixed(2)} times as fast as the reference (${show(candidateMs)} against ${show(referenceMs)})`
  return ratio >= least
    ? { note: `ran ${measured}.` }
    : { failure: `expected: at least ${least} times as fast\nactual:   ${measured}` }
}
