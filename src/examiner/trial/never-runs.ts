import { type InputResult, parseExpression } from '../../inputs/index.js'
import { parseShell } from '../../support/index.js'
import { findAbsentModule, findAbsentProgram, mayBeWritten } from './awaits-work.js'

/** What is known of the project in which an input ran. */
export interface Surroundings {
  /** The requests of the step and of those before it. */
  requests: string
  paths: string[]
  hasNetwork: boolean
  /** Whether a service is still to be written. */
  awaitsService: boolean
}

const networkError =
  /Could not resolve host|\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b|failure in name resolution|Name or service not known|Network is unreachable|no such host/i
const remoteUrl = /^https?:\/\/(?!localhost\b|127\.|0\.0\.0\.0|\[::1\]|\$)/
const undefinedName = /NameError: name '(\w+)' is not defined|ReferenceError: (\w+) is not defined/
/** curl's exit codes for no URL, a malformed one, and no connection. */
const curlReachedNothing = [2, 3, 7]

/**
 * Why no work on the project could make an input run. It completes "discarded, because …". An error that is today's
 * behaviour is no such reason, and nor is a name that is still to be written.
 */
export function whyNeverRuns(result: InputResult, around: Surroundings): string | undefined {
  const { command, trouble, exitCode, stderr, outcome } = result
  if (trouble && trouble.kind !== 'unsteady') return `it ${trouble.message}`
  const hasFailed = exitCode !== 0
  const isUnknown = (name?: string): name is string =>
    name !== undefined && !mayBeWritten(name, around.requests, around.paths)
  // A pipe hides the exit code of all but its last program.
  const errors = hasFailed || command.includes('|') ? `${stderr}\n${outcome}` : stderr

  // What the project itself lacks is its own behaviour, which a step may be there to mend.
  const program = findAbsentProgram(errors)
  if (isUnknown(program) && command.includes(program)) return `it cannot run: there is no program ${program}`
  const module = findAbsentModule(errors) ?? findUnimportedModule(errors, command)
  if (isUnknown(module) && command.includes(module)) return `it cannot run: there is no package ${module}`

  const curls = parseExpression(command)
    ? []
    : parseShell(command).filter(({ words }) => /^(curl|wget)$/.test(words[0] ?? ''))
  const isRemote = ({ words }: { words: string[] }) =>
    words.some((word) => remoteUrl.test(word)) && !words.some((word) => /\$\{|localhost|127\.0\.0\.1/.test(word))
  if (!around.hasNetwork && (curls.some(isRemote) || (hasFailed && networkError.test(errors))))
    return 'it cannot run: it needs the network'
  const startsServer = /(?<![&>])&(?![&>])\s/.test(command)
  const isCurlLast = curls.length > 0 && parseShell(command).at(-1)?.words[0] === 'curl'
  if (isCurlLast && curlReachedNothing.includes(exitCode ?? 0) && !around.awaitsService && !startsServer)
    return 'it cannot run: it reaches no service of the plan'
  return undefined
}

/** In an expression, a package that does not exist shows as a name that is not defined. */
function findUnimportedModule(errors: string, command: string): string | undefined {
  const name = undefinedName.exec(errors)?.slice(1).find(Boolean)
  return name && command.includes(`${name}.`) ? name : undefined
}
