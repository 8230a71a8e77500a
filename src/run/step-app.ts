// Serves one step's work for a person to try. It takes no lock and writes no event, so the run may go on beside it.

import { type AttemptState, type ProgressOptions, type StepWork, weakestIsolation } from '../engine/index.js'
import { findAppService, fixedPortOf, type Service } from '../environment/index.js'
import type { Plan } from '../plan/index.js'
import { chooseLimits, openGrading, reopenProject } from '../project/index.js'
import { guessAppCommand } from '../runners/index.js'
import { requireSandbox } from '../sandbox/index.js'
import { filterFiles, Store } from '../store/index.js'
import { CannotRunError, InputError } from '../support/index.js'
import { prepareTree, viewTree } from '../test-environment/index.js'
import { type Run, storePath } from './run-folder.js'

export interface ServedStep {
  url: string
  /** Why it is no longer up, if it is not. */
  failure(): string | undefined
}

/** The plan's app, or else the one that the tree's own script starts. */
export async function findStepApp(
  folder: string,
  { chain: { settings } }: Plan,
  { tree }: StepWork,
): Promise<{ name: string; guessed?: Service } | undefined> {
  const name = settings.qa?.service ?? findAppService(settings.services)
  if (name !== undefined) return { name }
  const store = new Store(storePath(folder))
  const start = await guessAppCommand(viewTree(store, await store.files(tree)))
  return start === undefined ? undefined : { name: 'app', guessed: { start } }
}

/** A port of the machine that a service insists on, so that only one tree can be served at a time. */
export function findSharedPort(state: AttemptState, { chain: { settings } }: Plan): number | undefined {
  const isPrivate = !settings.network && process.platform === 'linux' && state.launch.isolation === 'enforced'
  return isPrivate ? undefined : Object.values(settings.services).map(fixedPortOf).find(Boolean)
}

/** Installs, builds and serves the work in the checks' sandbox, until `use` returns. */
export async function withStepApp(
  { folder, state, isLive }: Run,
  work: StepWork,
  progress: ProgressOptions,
  use: (served: ServedStep) => Promise<void>,
): Promise<void> {
  const project = await reopenProject(state)
  const { settings } = project.plan.chain
  const app = await findStepApp(folder, project.plan, work)
  if (!app) throw new InputError('The plan has no app to start. Add it to "services", or use `tieoff open`.')
  const store = new Store(storePath(folder))
  const roundLimitMs = chooseLimits({}, settings).timeoutMs
  using context = await openGrading(project, store, state.started.start, { ...progress, roundLimitMs })
  requireSandbox(context.seal, { noSandbox: weakestIsolation(state) !== 'enforced' })

  const fixed = findSharedPort(state, project.plan)
  if (fixed && isLive)
    throw new CannotRunError(
      `The run's checks need port ${fixed} too. Wait for the run to end, or have the service listen on $PORT.`,
    )

  const files = filterFiles(await store.files(work.tree), (path) => !project.isSealed(path))
  const tree = await prepareTree(context, files)
  await tree.use(async () => {
    if (tree.buildFailure) throw new CannotRunError(`The build ${tree.buildFailure}`)
    const served = await tree.serve(app.name, app.guessed)
    const planned = await Promise.all(Object.keys(settings.services).map((name) => tree.serve(name)))
    const advice = app.guessed
      ? `\nThat was \`${app.guessed.start}\`. Give the right command in the plan's "services".`
      : ''
    const describe = ({ failure }: typeof served) =>
      failure && `The service ${failure.name} ${failure.message}${advice}`
    // A database that is down explains why the app is.
    const failure = () => served.failure && [...planned, served].map(describe).find(Boolean)
    const reason = failure()
    if (reason) throw new CannotRunError(reason)
    const path = (settings.qa?.path ?? '').replace(/^\//, '')
    await use({ url: `${served.url}/${path}`, failure })
  })
}
