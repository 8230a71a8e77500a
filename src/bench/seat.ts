import { existsSync } from 'node:fs'
import { adapters, agentSettingsFiles } from '../agents/registry.js'
import { scriptOf } from '../engine/bounds.js'
import { commandLineOf } from '../engine/flags.js'
import { openGrader } from '../engine/grader.js'
import type { Watcher } from '../engine/progress.js'
import type { Host } from '../environment/host.js'
import type { Grader } from '../grading/assignment.js'
import { canLimitHosts, limitHosts } from '../sandbox/gateway.js'
import { neededByAgent } from '../sandbox/home-needs.js'
import { requireSandbox } from '../sandbox/require-sandbox.js'
import type { Seal } from '../sandbox/seal.js'
import type { Bounds } from '../sandbox/views.js'
import type { Store } from '../store/store.js'
import { isWithin, outermost } from '../support/paths.js'
import type { LoadedChain } from './chains.js'
import { type Entrant, keptFrom } from './entrants.js'
import { installedCopiesOf } from './installed-copies.js'
import { certificatePaths } from './model-hosts.js'
import { openTaskSeat } from './task/seat.js'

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

export async function openSeat(chain: LoadedChain, entrant: Entrant, options: SeatOptions): Promise<Seat> {
  const { project, start, task } = chain
  if (task) return openTaskSeat(chain, task, entrant, options)
  const { grader, seal } = await openGrader(project, options.store, start, options)
  const { bounds, sandbox, recipe } = grader.host
  const warn = (message: string) => options.onProgress?.({ type: 'warning', message })
  grader.host.bounds = { ...bounds, hidden: outermost([...bounds.hidden, ...options.hidden]) }
  if (!entrant.agent) {
    // A built-in agent runs nothing, so its workspace needs no dependencies.
    const bare = { root: recipe.root, env: {}, copies: [], sealed: [] }
    return { grader, seal, host: { ...grader.host, recipe: bare }, hosts: [] }
  }
  try {
    requireSandbox(seal, entrant.agent)
  } catch (error) {
    grader.installations.close()
    throw error
  }
  const host = { ...grader.host, bounds: await boundsFor(entrant, grader) }
  if (!canLimitHosts(sandbox)) {
    const files = seal.reason ? `, and every file, since ${seal.reason}` : ''
    warn(`Here the agents can reach the whole network${files}. They could look the answers up.`)
    return { grader, seal, host }
  }
  host.sandbox = limitHosts(sandbox, entrant.hosts, (address) => warn(keptFrom(entrant, address)))
  return { grader, seal, host, hosts: entrant.record.hosts }
}

async function boundsFor({ design, lent, granted = [] }: Entrant, { host, start }: Grader): Promise<Bounds> {
  const { bounds, store } = host
  const isInSight = (path: string) => !bounds.hidden.some((folder) => isWithin(path, folder))
  const script = scriptOf(design.command ?? '')
  const trusted = certificatePaths().filter((path) => existsSync(path))
  const program = adapters.find(({ name }) => name === design.agent)?.program
  const unseen = await installedCopiesOf([...(await store.files(start.tree)).keys()], program)
  return {
    ...bounds,
    tools: [...bounds.tools, ...[script ?? [], granted].flat().filter((path) => !isInSight(path))],
    mentioned: [...bounds.mentioned, ...trusted],
    agentNeeds: neededByAgent(
      commandLineOf({ agent: design.agent, agentCmd: design.command, agentArgs: design.args }),
      agentSettingsFiles(),
    ),
    apart: { lent: lent.filter(isInSight), unseen: unseen.filter(isInSight) },
  }
}
