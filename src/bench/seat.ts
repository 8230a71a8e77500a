import { openGrader } from '../engine/grader.js'
import type { Watcher } from '../engine/progress.js'
import type { Host } from '../environment/host.js'
import type { Grader } from '../grading/assignment.js'
import { canLimitHosts, limitHosts } from '../sandbox/gateway.js'
import { formatAddress } from '../sandbox/hosts.js'
import type { Seal } from '../sandbox/seal.js'
import type { Store } from '../store/store.js'
import { isWithin } from '../support/paths.js'
import type { LoadedChain } from './chains.js'
import type { Entrant } from './entrants.js'
import { outermost } from './reach.js'
import { scriptsOf } from './scripts.js'

export interface SeatOptions extends Watcher {
  store: Store
  /** From `placesOfAnswers`. */
  hidden: string[]
  roundLimitMs: number
}

/** Where one agent meets one chain. Close `grader.installations` after. */
export interface Seat {
  grader: Grader
  seal: Seal
  /** Runs the agent, with no answer in reach. */
  host: Host
  /** Absent where the sandbox cannot limit the network. */
  hosts?: string[]
}

export async function openSeat({ project, start }: LoadedChain, entrant: Entrant, options: SeatOptions): Promise<Seat> {
  const { grader, seal } = await openGrader(project, options.store, start, options)
  const { bounds, sandbox, recipe } = grader.host
  const warn = (message: string) => options.onProgress?.({ type: 'warning', message })
  const hidden = outermost([...bounds.hidden, ...options.hidden])
  const isInSight = (path: string) => !hidden.some((folder) => isWithin(path, folder))
  grader.host.bounds = { ...bounds, hidden, mentioned: bounds.mentioned.filter(isInSight) }
  if (!entrant.agent) {
    // A built-in agent runs nothing, so its workspace needs no dependencies.
    const bare = { root: recipe.root, env: {}, copies: [], sealed: [] }
    return { grader, seal, host: { ...grader.host, recipe: bare }, hosts: [] }
  }

  const { plan } = project
  const isSealed = (path: string) =>
    path === plan.path || plan.sealed.some((file) => path === `${project.root}/${file}`)
  const [script] = [...scriptsOf(entrant.design.command ?? '').keys()].filter((path) => !isSealed(path))
  const tools = [...bounds.tools, ...(script && !isInSight(script) ? [script] : [])]
  const host = {
    ...grader.host,
    bounds: { ...grader.host.bounds, tools, apart: { lent: entrant.lent.filter(isInSight) } },
  }
  if (!canLimitHosts(sandbox)) {
    const reach = seal.reason ? `, and every file, since ${seal.reason}` : ''
    warn(`Here the agents can reach the whole network${reach}. They could look the answers up.`)
    return { grader, seal, host }
  }
  host.sandbox = limitHosts(sandbox, entrant.hosts, (address) => {
    warn(
      `${entrant.record.name} was kept from ${formatAddress(address)}. If its model is there, add --allow-host ${formatAddress(address)}.`,
    )
  })
  return { grader, seal, host, hosts: entrant.record.hosts }
}
