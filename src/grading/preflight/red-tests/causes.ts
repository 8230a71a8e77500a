import { explainReadOnly } from '../../../sandbox/index.js'

/** What can be learnt of the user's side without running anything there. */
export interface UserSide {
  /** The ignored file or folder of the checkout that has this path or module, if the graded tree lacks it. */
  findIgnored(name: string): string | undefined
  /** Where the user has a package of this name installed. */
  findInstalled(name: string): string | undefined
  /** A path outside the graded tree that exists for the user: absolute, or from the top of the project. */
  findOutside(name: string): { path: string; place: 'checkout' | 'home' | 'other' } | undefined
  isListening(port: number): boolean
  /** The socket of the user's container engine, if tests cannot reach it. */
  findEngine?(): string | undefined
  /** The variables of the user's shell that commands do not get. */
  withheld: string[]
  hasNetwork: boolean
}

/** Why a test is red, where that lies in its surroundings and not in the code. */
export interface EnvironmentCause {
  /** What is wrong and which setting cures it, in whole sentences. */
  text: string
  /** `shown`: the user has what the test lacks. `likely`: the sandbox forbids it. `possible`: the user may lack it too. */
  certainty: 'shown' | 'likely' | 'possible'
}

const missing =
  /ENOENT|no such file|FileNotFound|NoSuchFile|no module named|cannot import name|(cannot|could not|can't|couldn't|failed to|unable to) (find|resolve|load|open|read)|not found|does not exist|no matching files|no required module/i
const missingModule =
  /(?:No module named|Cannot find (?:module|package)|Failed to resolve import) ['"]([@\w][\w@./-]*)['"]/
const refused = /ECONNREFUSED|connection refused|ConnectionRefused|connect call failed/i
const offline =
  /EAI_AGAIN|ENOTFOUND|ENETUNREACH|name resolution|name or service not known|could not resolve host|no such host|network is unreachable|UnknownHostException|dial tcp: lookup|failed to lookup address/i
const noEngine =
  /(docker|podman)\.sock|connect to the Docker (daemon|API)|valid Docker environment|working container runtime|fetching server API version|rootless Docker not found|Docker\w*(Unavailable|NotAvailable)/i
const noHistory = /fatal: .*(unknown revision|bad (revision|object)|invalid object name|no such remote)/i
const unsetVariable = /KeyError: '[A-Z][A-Z\d]*_\w+'|environment variable.*(not set|missing|required|not found)/i

/** Reads a failure's message, and looks for what it misses on the user's side. */
export function findEnvironmentCause(message: string, user: UserSide): EnvironmentCause | undefined {
  const lines = message.split('\n')
  const shown = findShownCause(lines, user)
  if (shown) return { text: shown, certainty: 'shown' }
  const likely = (text: string): EnvironmentCause => ({ text, certainty: 'likely' })
  const possible = (text: string): EnvironmentCause => ({ text, certainty: 'possible' })
  if (refused.test(message))
    return likely(
      'A connection is refused. Tests reach only the servers that the plan starts, so add it to "services".',
    )
  if (offline.test(message) && !user.hasNetwork)
    return likely('Tests have no network. To allow it, set "network: true".')
  const readOnly = explainReadOnly(message, 'check')
  if (readOnly) return likely(readOnly)
  if (noHistory.test(message))
    return possible('The graded tree’s repository has one commit and no remote. No setting brings the history.')
  if (unsetVariable.test(message)) return possible('A variable is not set. Export it, or give it in "env".')
  const module = missingModule.exec(message)?.[1]
  return module ? possible(`The module ${module} is missing. If it is a dependency, install it in "setup".`) : undefined
}

function findShownCause(lines: string[], user: UserSide): string | undefined {
  const engine = lines.some((line) => noEngine.test(line)) && user.findEngine?.()
  if (engine)
    return `Tests cannot reach your container engine. Add "allow: [${engine}]", and "network: true" for the containers' ports. That gives the agent all your files and the sealed checks.`
  const lacking = lines.filter((line) => missing.test(line))
  for (const name of lacking.flatMap(namesIn)) {
    const ignored = user.findIgnored(name)
    if (ignored)
      return `Your checkout has ${ignored}, which git ignores. Add the command that makes it to "build", or add "copy: [${ignored}]".`
    const { path, place } = user.findOutside(name) ?? {}
    if (place === 'checkout') return `Tests cannot see your checkout, so name ${path} by a relative path.`
    if (place === 'home') return `Tests cannot see ${path}. Add "allow: [${path}]".`
    if (path) return `Tests cannot see ${path}. Name it in a variable, as in "env: { NEEDED: ${path} }".`
  }
  const module = missingModule.exec(lacking.join('\n'))?.[1]
  const installed = module && user.findInstalled(module)
  if (installed) return `You have ${module} in ${installed}, and the graded tree lacks it. Install it in "setup".`

  const words = new Set(lines.join('\n').match(/\w+/g))
  const variable = user.withheld.find((name) => words.has(name))
  if (variable) return `Your shell's ${variable} is withheld as a credential. Add "env: { ${variable}: $${variable} }".`
  const ports = lines
    .filter((line) => refused.test(line))
    .flatMap((line) => line.match(/(?<=:|port[ =]|', )\d{2,5}\b/g) ?? [])
  const port = user.hasNetwork ? undefined : ports.map(Number).find(user.isListening)
  return port ? `Tests cannot reach your server on port ${port}. Give them one of their own in "services".` : undefined
}

/** The paths and modules that a line may be about: what it quotes, and words with a slash or a dot inside. */
function namesIn(line: string): string[] {
  const imported = /cannot import name '(\w+)' from (?:partially initialized module )?'([\w.]+)'/.exec(line)
  if (imported) return [`${imported[2]}.${imported[1]}`]
  const quoted = [...line.matchAll(/(?<!\w)['"`]([^'"`]+)['"`]/g)].map(([, name = '']) => name)
  const bare = line.replace(/ (imported )?from .*/, '').match(/(?<![^\s(])[\w@./-]*[/.][\w@./-]*\w/g) ?? []
  return [...quoted, ...bare]
}
