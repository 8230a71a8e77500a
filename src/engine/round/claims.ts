import type { AgentEvent } from '../../agents/index.js'
import type { EventOf } from '../../store/index.js'
import { clip, oneLine } from '../../support/index.js'

const testCommand = new RegExp(
  [
    '(pytest|py\\.test|tox|nox|vitest|jest|mocha|ava|rspec|phpunit|ctest)(?![\\w./-])',
    '(npm|pnpm|yarn|bun) (run )?(-\\S+ )*(t|test[\\w:-]*)(\\s|$|["\'])',
    '(node|tsx) (\\S+ )*--test\\b',
    'python[\\d.]* (-m (pytest|unittest)|\\S*manage\\.py test)\\b',
    '(go|cargo|dotnet|deno|make|just|mix|swift) (test|check|nextest)\\b(?<!cargo check)',
    '(mvnw?|gradlew?) (\\S+ )*(test|verify|check)\\b',
  ]
    .map((command) => `(^|[;&|("'\\n]|\\b(npx|exec|run|timeout \\S+|time|\\w+=\\S*)) *(\\S*/)?${command}`)
    .join('|'),
)

/** What the agent's last run of tests came to, going by its commands. */
export type AgentTestRun = 'none' | 'green' | 'red' | 'unknown'

/** Folds one event into what is known of the agent's test runs. */
export function trackTestRun(last: AgentTestRun, event: AgentEvent): AgentTestRun {
  if (event.type !== 'command' || event.state !== 'ended' || !testCommand.test(event.command)) return last
  // A pipe or a later command stands between the tests and the exit code.
  const rest = event.command.slice(event.command.search(testCommand) + 1)
  if (event.exitCode === undefined || /[|;\n]/.test(rest.trim())) return 'unknown'
  return event.exitCode === 0 ? 'green' : 'red'
}

const couldNot =
  "(could ?n[o']t|can ?n[o']t|can't|(was|am) (not able|unable) to|was ?n't able to|unable to|failed to|did ?n[o']t manage to)"
const theWork = '(this|it|(the|this|my) (work|task|request|ticket|feature|implementation|change|fix|job))'
const failureOfWork = new RegExp(
  [
    `(^|\\b(I|we|but|and) )(still |just )?${couldNot} (fully )?(finish|complete|implement|solve|proceed|continue|figure|(do|fix|resolve) ${theWork}|(get|make) .*\\b(work|pass|compil|build))`,
    `\\b(I|we) (did|have) ?n[o']t (yet )?(implement|finish|complet)\\w* ${theWork}\\b`,
    `\\b(I (gave|give) up|I('m| am) (stuck|blocked|giving up)|ran out of (time|turns|context))\\b|^(giving up|gave up|nothing works|not (done|finished))\\b`,
    `(^|[,;:] |\\b(but|so) )${theWork} (is (still )?(not (yet )?(done|finished|complete|implemented|working)|incomplete|unfinished|broken|only partly)|(still )?does ?n[o']t (yet )?work)`,
    "\\btests (are )?(still fail|do ?n[o']t pass)",
  ].join('|'),
  'i',
)
const olderFailure = /pre-?existing|unrelated|already|before (my|this|I)|as before/i

/**
 * The sentence in which a last message says that the work itself is not done. This can stop a step, so it is narrow:
 * "a card cannot go below zero" and "I could not run the linter" admit nothing.
 */
export function findAdmission(claim: string): string | undefined {
  return sentencesOf(claim).find((sentence) => failureOfWork.test(sentence.trim()) && !olderFailure.test(sentence))
}

const success =
  /\b(done|complete[d]?|finished|implemented|added|fixed|resolved|updated|created|moved|refactored|pass(es|ed|ing)?|green|ready|works?|success(ful(ly)?)?|now)\b/i
// A negation denies the rest of its clause: "not yet done", "none of the tests pass".
const denial = /(\b(not|never|nothing|none|no longer|no tests?)\b|n't\b)[^,;:.]*/gi
const shortfall = new RegExp(
  [
    '\\b(not (yet )?(done|finished|complete|implemented|working)|incomplete|unfinished|still (fail|broken|need))',
    // What the agent itself could not do, apart from checking its work. "But cannot" describes the product.
    `(^|\\b(I|we) |\\bbut (?!can))(still |just )?(${couldNot}|did ?n[o']t (manage|finish|get(?! any)))\\b(?! (run|test|verify|check)\\b)`,
  ].join('|'),
  'i',
)

/** Whether a last message says that the work is done: it asserts so, and admits nothing. A rule, not a judgement. */
export function claimsDone(claim: string): boolean {
  const sentences = sentencesOf(claim)
  const assertsSuccess = sentences.some((sentence) => success.test(sentence.replace(denial, '')))
  const admitsShortfall = sentences.some((sentence) => shortfall.test(sentence) && !olderFailure.test(sentence))
  return assertsSuccess && !admitsShortfall && findAdmission(claim) === undefined
}

function sentencesOf(claim: string): string[] {
  return claim.replaceAll('’', "'").split(/(?<=[.!?])\s+|\n+/)
}

const badEndings: Partial<Record<EventOf<'round-ended'>['ending'], string>> = {
  crashed: 'crashed',
  'context-overflow': 'ran out of context',
  'timed-out': 'ran out of time',
  silent: 'was ended for printing nothing',
  'over-budget': 'was ended for want of budget',
}

/** Why a round may have left its work half done. Without a check, nothing else would show that. */
export function whyUnfinished({ ending, claim }: EventOf<'round-ended'>): string | undefined {
  const advice = 'The work so far is in place. Finish the request, and say so.'
  if (badEndings[ending]) return `The round ${badEndings[ending]} before the work was finished. ${advice}`
  // An agent may print its prompt, which quotes what was said in other steps.
  const admission = findAdmission(claim.replace(/^>.*/gm, ''))
  return admission && `The round ended by saying: "${clip(oneLine(admission), 200)}" ${advice}`
}
