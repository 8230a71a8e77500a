import { basename } from 'node:path'
import { listLoginFiles } from '../../../sandbox/index.js'
import { readOrEmpty } from '../../../support/index.js'
import type { Adapter, CliAdvice } from '../../agent.js'
import { withKeyringAdvice } from '../../streams/failures.js'
import { runAcpRound } from './acp.js'
import { type KnownAcpAgent, knownAcpAgents } from './known-agents.js'

export const acpAdapters: Adapter[] = knownAcpAgents.map(toAdapter)

function toAdapter(known: KnownAcpAgent): Adapter {
  const { name, program, install, state, hosts, tokenVariable, isUntried, isNameShared } = known
  return {
    ...{ name, program, install, state, hosts, tokenVariable, isUntried, isNameShared, isAcp: true },
    findLoginProblem: () => findLoginProblem(known),
    create({ program, model, args }) {
      const way = known.model
      const flags = model && way && 'flag' in way ? [way.flag, model] : []
      const env = { ...known.env, ...(model && way && 'variable' in way && { [way.variable]: model }) }
      const mode = args.some((arg) => known.mode?.unless.test(arg)) ? [] : (known.mode?.args ?? [])
      const argv = [program, ...known.args, ...mode, ...flags, ...args]
      const launch = { argv, env, advice: adviceOf(known), model: way ? undefined : model }
      return { resumes: true, call: (call) => runAcpRound(launch, call) }
    },
  }
}

/** The advice and the variables for a command that starts a known agent. */
export function findAcpLaunch(name: string | undefined) {
  const known = knownAcpAgents.find((each) => each.name === name)
  return known && { advice: adviceOf(known), env: known.env }
}

function adviceOf({ title, login, keyring }: KnownAcpAgent): CliAdvice {
  return { title, login: keyring ? withKeyringAdvice(login, keyring) : login }
}

function findLoginProblem(known: KnownAcpAgent): string | undefined {
  const { needs, state, title } = known
  if (!needs || process.platform !== 'linux' || needs.variables.some((name) => process.env[name])) return undefined
  const { savedIn } = needs
  const isSaved = (path: string) => basename(path) === savedIn?.file && savedIn.text.test(readOrEmpty(path).toString())
  if (state().flatMap(listLoginFiles).some(isSaved)) return undefined
  return `${title} has no login that reaches the sandbox. ${adviceOf(known).login}`
}
