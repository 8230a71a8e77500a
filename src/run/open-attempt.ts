import {
  type Attempt,
  type Progress,
  type ProgressOptions,
  Recorder,
  reportPreflight,
  workspaceHistory,
} from '../engine/index.js'
import { LocalWorkspace } from '../environment/index.js'
import { createGrader, type GradingContext } from '../grading/index.js'
import {
  type GradingOptions,
  maskEvent,
  openGrading,
  type Project,
  removeLocalSettings,
  withLocalSettings,
} from '../project/index.js'
import { Commits, type Journal, type Start, type Store } from '../store/index.js'
import { adviser, checkRunners } from './check-runners.js'
import { describeHistorySource } from './history-source.js'
import { createWorkTree } from './run-folder.js'
import { storingProbes } from './stored-probes.js'

export interface OpenAttempt extends Attempt, Disposable {
  project: Project
}

type AttemptSetup = Pick<OpenAttempt, 'folder' | 'project' | 'agent' | 'examiner'> & {
  /** A launch is recorded here, because it names the seal and the sealed files, which only the context knows. */
  openJournal(context: GradingContext): Journal | Promise<Journal>
} & (RunSetup | BenchSetup)

interface RunSetup extends GradingOptions {
  store: Store
  start: Start
}

/** A benchmark brings its own context, which is the attempt's from then on, and its own workspace and grader. */
interface BenchSetup extends ProgressOptions {
  context: GradingContext
  createParts(recorder: Recorder): AttemptParts
}

export type AttemptParts = Pick<Attempt, 'workdir' | 'workspace' | 'grader' | 'scripts' | 'commits'> & {
  close?(): void
}

/** Puts together all that the loop needs: for a run, a hook, an MCP call or a benchmark. Dispose of it after. */
export async function openAttempt(setup: AttemptSetup): Promise<OpenAttempt> {
  const { folder, project } = setup
  const examiner = setup.examiner && storingProbes(setup.examiner, project)
  const isBench = 'context' in setup
  const agent = setup.agent && !isBench ? withLocalSettings(setup.agent, project.root) : setup.agent
  const context = isBench
    ? setup.context
    : await openGrading(project, setup.store, setup.start, { ...setup, checkRunners })
  try {
    const journal = await setup.openJournal(context)
    const recorder = new Recorder(journal, (progress) => setup.onProgress?.(maskVerdict(progress, journal)))
    const { close, ...parts } = isBench ? setup.createParts(recorder) : createRunParts(setup, context, recorder)
    const dispose = () => {
      close?.()
      context[Symbol.dispose]()
    }
    return { folder, project, recorder, context, agent, adviser, examiner, ...parts, [Symbol.dispose]: dispose }
  } catch (error) {
    context[Symbol.dispose]()
    throw error
  }
}

/** A run's agent works in a folder of its own, `createGrader` grades that work, and `Commits` puts it on the branch. */
function createRunParts(
  { folder, project, agent }: AttemptSetup,
  context: GradingContext,
  recorder: Recorder,
): AttemptParts {
  const { store, signal } = context.runtime
  const { state } = recorder
  const merged = state.launch.outline.steps.flatMap(({ id, mergedAs }) => (mergedAs ? id : []))
  const closing = new AbortController()
  const source = describeHistorySource(project, state, context)
  const workTree = createWorkTree(
    folder,
    store,
    state,
    source && { ...source, signal: AbortSignal.any([signal, closing.signal]) },
  )
  removeLocalSettings(workTree.folder)
  if (agent && !state.surveyed) {
    // The history is made while the start tree is tested. The first round awaits it, and reports any error.
    const [start] = workspaceHistory(state, state.started.start.tree)
    workTree.history.exportProject(start).catch(() => {})
  }
  return {
    close: () => closing.abort(),
    workdir: folder,
    workspace: new LocalWorkspace(context.runtime, workTree),
    grader: createGrader(context, (found) =>
      recorder.onProgress({ type: 'preflight', report: reportPreflight(project, found, merged) }),
    ),
    commits: new Commits(project.root, store),
  }
}

/** The journal keeps the names of tests whole, even one with a secret in it, so verdicts and probes are masked before they are shown. */
function maskVerdict(progress: Progress, { mask }: Journal): Progress {
  if (progress.type !== 'recorded' || !['graded', 'examined', 'compared'].includes(progress.event.type)) return progress
  return { ...progress, event: maskEvent(progress.event, mask) }
}
