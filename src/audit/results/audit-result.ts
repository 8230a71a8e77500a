import type { Finding } from '../../store/index.js'
import { clip, count, groupBy } from '../../support/index.js'
import type { Mutant } from '../mutants/mutant.js'
import type { MutationMatrix } from '../mutation/matrix.js'
import type { TracedTest } from '../mutation/trace.js'
import type { MutantOutcome, MutantResult } from '../runs/file-run.js'
import type { CodeQuote } from '../tests/test-file.js'
import type { LabelDecision, TestLabel } from './label.js'
import type { TestLoss } from './losses.js'

type Fact = Finding['facts'][number]

export interface AuditedTest {
  file: string
  name: string
  line?: number
  label: TestLabel
  /** The reason and the facts, as one text. */
  evidence: string
  reason: string
  facts: Fact[]
  /** For a duplicate, the tests that cover it. */
  coveredBy?: { file: string; name: string }[]
  /** How it fares on the base, where it could be run there. */
  onBase?: MutantOutcome
}

export interface UnprotectedLine {
  file: string
  line: number
  /** Whether any test runs it. */
  isReached: boolean
  /** The line, and a change to it that no test notices. */
  before: string
  after: string
}

export interface TriedMutant
  extends Pick<Mutant, 'file' | 'line' | 'column' | 'original' | 'replacement' | 'kind' | 'isOnChangedLine'> {
  status: 'caught' | 'survived' | 'unreached' | 'untried' | 'unviable'
  /** For each outcome, the ids of the tests that had it. */
  outcomes: Partial<Record<MutantOutcome, string[]>>
}

export interface Audit {
  tests: AuditedTest[]
  unprotected: UnprotectedLine[]
  losses: TestLoss[]
  /** Those on changed lines, and the others that were tried. */
  mutants: TriedMutant[]
  /** What was left out, and why. */
  notes: string[]
  /** False if the time ran out. */
  isComplete: boolean
}

export const idOf = ({ file, name }: TracedTest) => `${file}${file.endsWith('.py') ? '::' : ' > '}${name}`
const quoted = ({ file, line, text }: CodeQuote) => `${file}:${line}  ${text}`
const diffOf = ({ file, line, before, after }: Mutant) => `${file}:${line}\n- ${before}\n+ ${after}`

function shorten(message = ''): string {
  const lines = message.split('\n').filter((line) => line.trim())
  return clip([...lines.slice(0, 6), ...(lines.length > 6 ? ['…'] : [])].join('\n'), 400)
}

export function describeTest(
  test: TracedTest,
  decision: LabelDecision,
  matrix: MutationMatrix,
  onBase: MutantResult | undefined,
): AuditedTest {
  const { label, reason, caught, survivor, coveredBy } = decision
  const { file, name, definition, assertions = [], unusable } = test
  const results = [...matrix.resultsOf(test).values()]
  const isWeak = label === 'trivial' || label === 'over-mocked'
  const having = (outcome: MutantOutcome) => results.filter((result) => result.outcome === outcome).length
  const tally = `${count(results.length, 'mutant')} tried: ${having('assertion')} caught by assertion, ${having('crash')} by a crash, ${having('time-out')} by a time-out`
  const failure = caught && matrix.resultsOf(test).get(caught)
  const facts = [
    { name: 'Written in', text: definition && definition.file !== file && `${definition.file}:${definition.line}` },
    { name: 'Failure', text: shorten(unusable?.message), isCode: true },
    { name: 'Covered by', text: coveredBy?.map(idOf).join('\n') },
    { name: 'Mock', text: label === 'over-mocked' && definition?.mock && quoted(definition.mock), isCode: true },
    { name: 'Asserts', text: isWeak && assertions.slice(0, 3).map(quoted).join('\n'), isCode: true },
    { name: label === 'duplicate' ? 'Also catches' : 'Catches', text: caught && diffOf(caught), isCode: true },
    { name: 'Fails with', text: label !== 'duplicate' && shorten(failure?.message), isCode: true },
    { name: 'Stays green with', text: survivor && diffOf(survivor), isCode: true },
    { name: 'Reach', text: isWeak && test.reach.size === 0 && "It runs none of the project's functions." },
    { name: 'On the base', text: (!unusable || unusable.kind === 'failing') && describeBase(onBase) },
    { name: 'Mutants', text: results.length > 0 && tally },
  ].flatMap(({ text, ...rest }): Fact[] => (text ? [{ ...rest, text }] : []))
  return {
    file,
    name,
    line: definition?.file === file ? definition.line : undefined,
    label,
    evidence: [reason, ...facts.map((fact) => `${fact.name}: ${fact.text}`)].join('\n'),
    reason,
    facts,
    coveredBy: coveredBy?.map((other) => ({ file: other.file, name: other.name })),
    onBase: onBase?.outcome === 'unclear' ? undefined : onBase?.outcome,
  }
}

function describeBase(result: MutantResult | undefined): string | undefined {
  if (!result || result.outcome === 'skipped') return undefined
  if (result.outcome === 'passed') return 'passes'
  const how = { assertion: 'fails by assertion', crash: 'crashes', 'time-out': 'never ends', unclear: 'does not run' }
  return `${how[result.outcome]} (${clip(result.message?.split('\n')[0] ?? 'no message', 160)})`
}

export function describeMutants(matrix: MutationMatrix, unviable: Set<Mutant>): Map<Mutant, TriedMutant> {
  const tried = new Map<Mutant, TriedMutant>()
  const listed = new Set([...unviable, ...matrix.changed()])
  for (const mutant of matrix.mutants) {
    const reaching = matrix.testsReaching(mutant)
    const resultOf = (test: TracedTest) => matrix.resultsOf(test).get(mutant)
    const ran = groupBy(reaching.filter(resultOf), (test) => resultOf(test)?.outcome)
    if (ran.size === 0 && !listed.has(mutant)) continue
    const outcomes: TriedMutant['outcomes'] = Object.fromEntries(
      [...ran].map(([outcome, tests]) => [outcome, tests.map(idOf)]),
    )
    const isThorough = outcomes.passed?.length === reaching.length && !matrix.isPartial
    const unnoticed = reaching.length === 0 ? 'unreached' : isThorough ? 'survived' : 'untried'
    const isCaught = reaching.some((test) => matrix.catches(test, mutant))
    const status = unviable.has(mutant) ? 'unviable' : isCaught ? 'caught' : unnoticed
    const { file, line, column, original, replacement, kind, isOnChangedLine } = mutant
    tried.set(mutant, { file, line, column, original, replacement, kind, isOnChangedLine, status, outcomes })
  }
  return tried
}

/** Changed lines none of whose mutants is noticed. */
export function findUnprotectedLines(tried: Map<Mutant, TriedMutant>): UnprotectedLine[] {
  const changed = [...tried].map(([mutant, { status }]) => ({ ...mutant, status }))
  const viable = changed.filter(({ isOnChangedLine, status }) => isOnChangedLine && status !== 'unviable')
  return [...groupBy(viable, ({ file, line }) => `${file}:${line}`).values()].flatMap((mutants) => {
    const example =
      mutants.find(({ status }) => status === 'survived') ?? mutants.find(({ kind }) => kind !== 'emptied')
    if (!example || mutants.some(({ status }) => status === 'caught' || status === 'untried')) return []
    const { file, line, status, before, after } = example
    return { file, line, isReached: status === 'survived', before, after }
  })
}
