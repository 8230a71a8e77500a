import {
  type CaseOutcome,
  type CheckContext,
  type CheckOutcome,
  type CheckRunner,
  hasFailed,
} from '../../grading/index.js'
import { compare, type Expectation } from '../../masks/index.js'
import { type Check, commandText, withoutInlineScripts } from '../../plan/index.js'
import { CannotRunError, decodeText, formatDuration } from '../../support/index.js'
import { type Baseline, baselineSchema } from '../format.js'
import { observe } from '../observe/observe.js'
import { captureReferenceTree, type Reference, withReference } from './reference.js'
import { compareSpeed, timeOf } from './speed.js'

type BaselineCheck = Extract<Check, { kind: 'baseline' }>

const speedCase = 'speed'

export const baselineRunner: CheckRunner<BaselineCheck> = {
  async run(check, context) {
    const baseline = await loadBaseline(check, context)
    const { cases = [], notes } = baseline.against
      ? await compareWithReference(check.name, baseline, context)
      : { cases: await runCases(baseline, baseline.cases, context) }
    const commandLine = baseline.requests ? '' : `$ ${withoutInlineScripts(commandText(baseline.command))}\n`
    return {
      cases: cases.map(({ name, failure }) => ({
        name: name ? `${context.name} > ${name}` : context.name,
        failure: failure && commandLine + failure,
      })),
      notes: notes?.map((note) => `${context.name} ${note}`),
    }
  },
}

async function loadBaseline({ name, recording }: BaselineCheck, { runtime, sealed }: CheckContext): Promise<Baseline> {
  const entry = sealed.get(recording?.file ?? '')
  const parsed = baselineSchema.safeParse(entry && JSON.parse(decodeText(await runtime.store.read(entry))))
  if (parsed.success) return parsed.data
  const where = parsed.error.issues[0]?.path.join('.')
  throw new CannotRunError(
    `The baseline ${name} is damaged at "${where}". Restore it, or record it again with --force.`,
  )
}

async function runCases(baseline: Baseline, expected: Expectation[], context: CheckContext): Promise<CaseOutcome[]> {
  const cases = compare(expected, await observe(baseline, context.tree))
  if (context.phase !== 'before' || !cases.some(hasFailed)) return cases
  // A failure before the step lets a later pass verify it, so a failure by chance must not count.
  const again = compare(expected, await observe(baseline, context.tree))
  return cases.map((each, index) => (hasFailed(each) ? (again[index] ?? each) : each))
}

async function compareWithReference(name: string, baseline: Baseline, context: CheckContext): Promise<CheckOutcome> {
  const tree = await captureReferenceTree(baseline, context)
  const untimed = (failure: string): CaseOutcome[] => (baseline.faster ? [{ name: speedCase, failure }] : [])
  if (context.phase === 'preview')
    return { cases: [...(await runCases(baseline, baseline.cases, context)), ...untimed('is timed only at its step')] }
  return withReference({ name, baseline, tree }, context, async (reference) => {
    const expected = await reference.expectations()
    const cases = await runCases(baseline, expected, context)
    if (!baseline.faster || cases.some(hasFailed))
      return { cases: [...cases, ...untimed('is timed only once the output is right')] }
    const runWork = () => observe(baseline, context.tree)
    const { failure, note } = await checkSpeed(reference, expected, baseline.faster, runWork)
    return { cases: [...cases, { name: speedCase, failure }], notes: note && context.phase === 'own' ? [note] : [] }
  })
}

async function checkSpeed(reference: Reference, expected: Expectation[], least: number, runWork: Reference['run']) {
  let wrong: CaseOutcome | undefined
  const timeReference = async () => timeOf(await reference.run())
  const timeCandidate = async () => {
    const observed = await runWork()
    wrong ??= compare(expected, observed).find(hasFailed)
    return timeOf(observed)
  }
  const { ratio, referenceMs, candidateMs } = await compareSpeed(timeReference, timeCandidate, least)
  if (wrong) return { failure: `gave another answer while it was timed: ${wrong.name}\n${wrong.failure}` }
  const show = (ms: number) => (ms < 1000 ? `${ms}ms` : formatDuration(ms))
  const roundedDown = (Math.floor(ratio * 100) / 100).toFixed(2)
  const measured = `${roundedDown} times as fast as the reference (${show(candidateMs)} against ${show(referenceMs)})`
  return ratio >= least
    ? { note: `ran ${measured}.` }
    : { failure: `expected: at least ${least} times as fast\nactual:   ${measured}` }
}
