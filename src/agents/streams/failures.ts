import { didNotStart, type Exit, explainReadOnly, outputOf } from '../../sandbox/index.js'
import { clip, clipStart, oneLine, plainText } from '../../support/index.js'
import type { AgentReply, CliAdvice, EndedRound } from '../agent.js'
import { parseResetTime } from './reset-time.js'

/** A failure as the CLI's own error event gives it. Never the model's prose, nor a command's output. */
export interface AgentFailure {
  message: string
  /** The HTTP status. Without it, one is looked for in the message. */
  status?: number
  resetAt?: Date
}

/** What an adapter has gathered from one run of its CLI. */
export interface RoundState {
  /** The model's last message. */
  claim: string
  /** What it put to a tool for asking the user, until it goes on without an answer. */
  asked?: string
  conversation?: string
  /** Whether the model has answered at all. */
  hasAnswered: boolean
  /** Whether the CLI said that its turn was complete. */
  hasFinished?: boolean
  /** What the CLI gave up on. */
  failure?: AgentFailure
  /** The last failure that it meant to try again. */
  retried?: AgentFailure
  /** What it was not allowed to do, when that kept it from working. */
  denied?: string
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'), 'i')

const statedStatus = /(?:^|\b(?:status|error|code|http)(?:[ _]?code)?[\s"':=(\\]{1,5})([45]\d\d)(?![\w-]|[.,]\d)/i
const overflow = anyOf(
  /(prompt|input) (is )?too long|context[ _-]?(window|length|overflow)|maximum prompt length/,
  /exceeds? (the )?(context limit|available context|maximum number of tokens)|request_too_large/,
)
const noCredit = anyOf(
  /credit balance|insufficient[ _](quota|credits?|funds|balance)|out of (usage )?credits|payment required/,
  /billing[ _](error|details|hard[ _]limit)/,
)
const spendCap = /spend(ing)?[ _](cap|limit)/i
const keychain = /(can.t|cannot|could not|unable to) save to the (macOS )?keychain|keychain would not save/i
const refreshElsewhere = /another .{0,30}process is refreshing/i
const badLogin = anyOf(
  /unauthori[sz]ed|unauthenticated|authenticat(e|ion)|auth method|not (logged|signed) in|\/login|(log|sign) ?in again/,
  /(invalid|incorrect|missing|no)[ _](x-)?api[ _-]?key|api[ _-]?key.{0,20}(invalid|not valid|missing|expired|not set)/,
  /token.{0,20}(expired|revoked|could not be refreshed)|missing environment variable/,
)
const unknownModel = anyOf(
  /model_?not_?found|(unknown|invalid|unsupported) model|issue with the selected model/,
  /model\b.{0,80}(not found|not exist|not supported)/,
)
const limit = anyOf(
  /rate[ _-]?limit|usage[ _]limit|too many requests|resource[ _](has been )?exhausted|quota|throttl/,
  /(hit|reached) your .{0,30}limit|(hour|daily|weekly|session) limit|out of (extra )?usage/,
)
const outage = anyOf(
  /overloaded|high (demand|load)|at capacity|server[ _]?error|(service|temporarily) ?unavailable|bad gateway/,
  /ECONN|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|EPIPE|fetch failed|socket hang up|network error/,
  /connection ?(error|failed|refused|reset|closed|lost)|(unable to|cannot|could not|failed to) connect/,
  /timed out|timeout|stream (disconnected|closed|ended)|error sending request|waiting for network/,
)

/** The reply that a failure calls for, if it is of a known kind. */
export function classifyFailure(failure: AgentFailure, advice: CliAdvice, claim = ''): AgentReply | undefined {
  const text = oneLine(failure.message)
  const status = failure.status ?? Number(statedStatus.exec(text)?.[1] ?? 0)
  const resetAt = failure.resetAt ?? parseResetTime(text)
  const said = clip(text, 500) || `HTTP ${status}`
  const limited: AgentReply = { kind: 'limited', message: said, ...(resetAt && { resetAt }) }
  const error = (what: string, fix: string) => errorReply(`${advice.title} ${what}: ${said}`, fix)

  // Google's message for a temporary limit is worded like OpenAI's for an empty account.
  const isTemporary = resetAt !== undefined || /resource_exhausted|rate-limits/i.test(text)
  if (spendCap.test(text) && !isTemporary) {
    return error('has reached its spend limit', 'Raise that limit, or ask whoever owns the account to.')
  }
  if (spendCap.test(text) || refreshElsewhere.test(text)) return limited
  if (keychain.test(text)) {
    const fix = 'Run `security unlock-keychain`, or set CLAUDE_CODE_OAUTH_TOKEN to a token from `claude setup-token`.'
    return error('could not save its login', fix)
  }
  if (status === 402 || (noCredit.test(text) && !isTemporary)) {
    return error('has no credit left', 'Add credit to that account, or log in to another.')
  }
  const isForbidden = status === 403 && !(resetAt && limit.test(text))
  if (status === 401 || isForbidden) return error('could not log in', advice.login)
  if (status === 429) return limited
  if (status === 413 || overflow.test(text)) return { kind: 'ended', claim, ending: 'context-overflow' }
  if (status === 408 || status >= 500 || limit.test(text)) return limited
  // With no answer from the server, even a failed login means that the network is down.
  if (!status && outage.test(text)) return limited
  if (badLogin.test(text)) return error('could not log in', advice.login)
  if (status === 404 || unknownModel.test(text)) {
    return error('could not use its model', 'Give --model a model that this login may use.')
  }
  return outage.test(text) ? limited : undefined
}

/** How a round ended, from how its CLI exited and what it had said. */
export function buildReply(exit: Exit, state: RoundState, advice: CliAdvice): AgentReply {
  return { ...outcomeOf(exit, state, advice), ...(state.conversation && { conversation: state.conversation }) }
}

function outcomeOf(exit: Exit, state: RoundState, advice: CliAdvice): AgentReply {
  const { claim, hasAnswered, hasFinished, failure, denied, asked } = state
  const cause = failure ?? (hasAnswered || hasFinished ? undefined : state.retried)
  const known = cause && classifyFailure(cause, advice, claim)
  if (known) return known
  const ending = hasFinished && !failure ? 'finished' : 'crashed'
  const ended: EndedRound = { kind: 'ended', claim, ending, ...(asked && { asked }) }
  if (denied) {
    const fix = advice.permit ?? 'Look at its permission settings, and at the arguments that you passed to it.'
    return { ...errorReply(`${advice.title} was not allowed to ${denied}.`, fix), ifAbleToEdit: ended }
  }
  if (hasAnswered || (exit.ended && !failure)) return ended
  const said = clipStart(plainText(cause?.message || exit.stderr.trim() || outputOf(exit)), 800) || 'no output'
  const error = (what: string, fix: string) => errorReply(`${advice.title} ${what} (exit ${exit.code}): ${said}`, fix)
  if (didNotStart(exit)) return error('could not start', 'Install it again, and see that it runs in a terminal.')
  const fix = badLogin.test(said)
    ? advice.login
    : 'Check --model, the arguments that you passed to it, and its settings.'
  return error('stopped before its model answered', fix)
}

/** Adds to advice on logging in what to do about a login in the keyring, whose socket the sandbox hides on Linux. */
export function withKeyringAdvice(login: string, cure: string): string {
  return process.platform === 'linux' ? `${login} The sandbox hides the system's keyring. ${cure}` : login
}

/** A reply that says what went wrong, and on the next line what to do about it. */
export function errorReply(problem: string, fix: string): Extract<AgentReply, { kind: 'error' }> {
  return { kind: 'error', message: `${problem}\n${explainReadOnly(problem, 'agent') ?? fix}` }
}
