import { resolve } from 'node:path'
import type { Attempt } from '../../engine/attempt.js'
import type { Host } from '../../environment/host.js'
import { programFor } from '../../environment/images/holder.js'
import { Installations } from '../../environment/installations.js'
import type { Grader } from '../../grading/assignment.js'
import { TestSurface } from '../../grading/surface.js'
import { bubblewrap } from '../../sandbox/bubblewrap.js'
import { withheld } from '../../sandbox/credentials.js'
import { placesInHome } from '../../sandbox/home-paths.js'
import { askGit } from '../../store/git.js'
import { stateFolder } from '../../store/state-folder.js'
import { outermost, realPath } from '../../support/paths.js'
import type { LoadedChain } from '../chains.js'
import type { Entrant } from '../entrants.js'
import type { Seat, SeatOptions } from '../seat.js'
import { AgentsBox } from './agents-box.js'
import { taskGradings } from './gradings.js'
import type { LoadedTask } from './load.js'
import { TaskScripts } from './step-scripts.js'
import { TaskWorkplace } from './workplace.js'

/** Where one agent meets a task. There is no seal to measure: with no container, a task does not run at all. */
export async function openTaskSeat(
  chain: LoadedChain,
  task: LoadedTask,
  entrant: Entrant,
  options: SeatOptions,
): Promise<Seat> {
  const { store, onProgress, signal = new AbortController().signal, roundLimitMs } = options
  const history = await askGit(['rev-parse', '--git-common-dir'], { cwd: task.root })
  const credentials = placesInHome(withheld([]).flatMap(({ paths }) => paths))
  const places = [task.root, stateFolder(), ...(history ? [resolve(task.root, history)] : []), ...credentials]
  const sandbox = bubblewrap(programFor('bwrap'), false)
  const host: Host = {
    sandbox,
    bounds: { hidden: outermost([...places.map(realPath), ...options.hidden]), tools: [], mentioned: [], allow: [] },
    store,
    recipe: { root: task.root, env: {}, copies: [], sealed: [] },
    signal,
    doing: (activity) => onProgress?.({ type: 'doing', activity }),
  }
  const grader: Grader = {
    host,
    chain: chain.project.plan.chain,
    start: chain.start,
    sealed: new Map(),
    suites: [],
    started: new Map(),
    surface: new TestSurface([], store),
    installations: new Installations(host),
    roundLimitMs,
  }
  const reaches = task.steps.map(({ agent }) => agent.reach)
  const hosts = reaches.includes('public') ? undefined : [...new Set([...entrant.record.hosts, ...reaches.flat()])]
  return { grader, seal: { isolation: 'enforced', sandbox }, host, hosts }
}

/** The parts of an attempt that a task has its own of. */
export function taskParts(
  task: LoadedTask,
  entrant: Entrant,
  work: string,
  attempt: Pick<Attempt, 'grader' | 'recorder' | 'desk'>,
) {
  const { grader, recorder, desk } = attempt
  const warn = (message: string) => recorder.tell({ type: 'warning', message })
  const { state } = recorder
  const agents = new AgentsBox({ task, host: grader.host, work, warn }, state.started.start.tree, desk, entrant.hosts)
  const scripts = new TaskScripts(agents, state)
  const workplace = new TaskWorkplace(agents, scripts, entrant, state)
  return { workplace, scripts, gradings: taskGradings({ ...attempt, agents }) }
}
