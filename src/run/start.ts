import { existsSync, renameSync } from 'node:fs'
import { z } from 'zod'
import { type Agent, chooseAgent } from '../agents/index.js'
import { type AttemptState, fold, type ProgressOptions } from '../engine/index.js'
import { type Plan, placeholderRequest, readPlan } from '../plan/index.js'
import {
  type Flags,
  flagsSchema,
  type GivenFlags,
  mergeFlags,
  openProject,
  type Project,
  readPlanOrBacklog,
} from '../project/index.js'
import { Commits, captureStart, Journal, Store } from '../store/index.js'
import { InputError, readJson, removePath, writeJson } from '../support/index.js'
import { type EndedRun, type LaunchedEvent, launch } from './open-attempt.js'
import { createRunFolder, intentPath, journalPath, lockRun, storePath } from './run-folder.js'

/** Runs a plan from the beginning, as far as it can go. */
export async function startRun(
  root: string,
  plan: Plan,
  given: GivenFlags & { from?: string },
  watcher: ProgressOptions = {},
): Promise<EndedRun> {
  const project = await openProject(root, plan, given.attended)
  const unwritten = plan.chain.steps.find(({ request }) => request.startsWith(placeholderRequest))
  if (unwritten)
    throw new InputError(
      `${plan.path}:${unwritten.line}: Step ${unwritten.id} is still the placeholder. Say what the agent should do.`,
    )
  const chosen = flagsSchema.parse(given)
  const agent = agentFor(project, chosen, given)
  const { id, folder } = createRunFolder(root)
  const lock = lockRun(folder)
  try {
    // Reading a large checkout takes a while, and a run that is killed meanwhile can be begun again from this.
    writeJson(intentPath(folder), { root, plan: plan.path, given: { ...chosen, from: given.from } })
    const store = new Store(storePath(folder))
    const start = await captureStart(root, store, project, given.from)
    const origin = given.from
      ? { commit: start.head, edits: [] }
      : await new Commits(root, store).commitOrigin(start, project.isLeftOut)
    return await launch({ folder, project, store, start, chosen, agent, watcher }, (launched, mask) => {
      // A run exists only once its journal says enough to resume it.
      const draft = Journal.create(`${journalPath(folder)}.draft`)
      draft.mask = mask
      draft.append({ type: 'started', run: id, root, plan: plan.path, detected: plan.detected, start, origin }, 0)
      draft.append(launched, 1)
      renameSync(draft.path, journalPath(folder))
      removePath(intentPath(folder))
      return new Journal(journalPath(folder))
    })
  } finally {
    lock.release()
    if (!existsSync(journalPath(folder))) removePath(folder)
  }
}

/** Goes on with a run, under its plan as that now stands. */
export async function resumeRun(folder: string, given: GivenFlags, watcher: ProgressOptions = {}): Promise<EndedRun> {
  const lock = lockRun(folder)
  try {
    if (!existsSync(journalPath(folder))) return await beginAgain(folder, given, watcher)
    const journal = new Journal(journalPath(folder))
    const state = fold(journal.events)
    const project = await reopenProject(state)
    const store = new Store(storePath(folder))
    const chosen = mergeFlags(await storedFlags(store, state), flagsSchema.parse(given))
    const agent = agentFor(project, chosen, given)
    const parts = { folder, project, store, start: state.started.start, chosen, agent, watcher, past: journal.events }
    return await launch(parts, (launched, mask) => {
      refuseChanges(state, launched)
      journal.mask = mask
      journal.append(launched, state.sequence)
      return journal
    })
  } finally {
    lock.release()
  }
}

const intent = z.object({
  root: z.string(),
  plan: z.string(),
  given: flagsSchema.extend({ from: z.string().optional() }),
})

async function beginAgain(folder: string, more: GivenFlags, watcher: ProgressOptions): Promise<EndedRun> {
  const found = readJson(intentPath(folder), intent)
  if (!found) throw new InputError('This run was stopped before it began. Start a new one with `tieoff run`.')
  const { root, plan, given } = found
  const ended = await startRun(
    root,
    await readPlanOrBacklog(plan, root),
    { ...mergeFlags(given, more), from: given.from, noSandbox: more.noSandbox },
    watcher,
  )
  removePath(folder)
  return ended
}

export async function reopenProject({ started, launch, voided }: AttemptState): Promise<Project> {
  if (voided) throw new InputError(voided.message)
  if (!existsSync(started.root))
    throw new InputError(`This run's repository, ${started.root}, is gone. Put it back there, or start a new run.`)
  const { plan, root, detected } = started
  return openProject(
    root,
    await (detected ? readPlanOrBacklog(plan, root, detected) : readPlan(plan, root)),
    launch.attended,
  )
}

async function storedFlags(store: Store, { launch }: AttemptState): Promise<Flags> {
  return flagsSchema.parse(JSON.parse((await store.read(launch.flags)).toString()))
}

function agentFor({ plan }: Project, chosen: Flags, { noSandbox }: GivenFlags): Agent | undefined {
  const { agent, agentCmd, model, agentArgs = [], attended } = chosen
  if (attended) return undefined
  const { settings } = plan.chain
  const isPlanned = agentCmd === undefined && (agent ?? settings.agent) === (settings.agent ?? agent)
  return chooseAgent({
    name: agent ?? (isPlanned ? settings.agent : undefined),
    command: agentCmd,
    model: model ?? (isPlanned ? settings.model : undefined),
    args: agentArgs,
    noSandbox,
  })
}

function refuseChanges(state: AttemptState, { outline, sealedKey }: LaunchedEvent): void {
  const before = state.launch
  if (before.isolation !== 'enforced' && !state.isAtRest && sealedKey !== before.sealedKey) {
    throw new InputError(
      'The plan or a sealed file changed while the run was unfinished, and with no sandbox the agent may have done it. Undo the change, or start a new run.',
    )
  }
  const standing = [...state.steps].flatMap(([id, step]) => (step.standing ? id : []))
  for (const id of [...state.kept.map(({ step }) => step), ...standing]) {
    const [old, now] = [before.outline, outline].map(({ steps }) => steps.find((step) => step.id === id))
    if (old?.keys.request === now?.keys.request) continue
    const change = now ? 'its request has changed' : 'it is no longer in the plan'
    throw new InputError(
      `Step ${id} is accepted, but ${change}. Put it back as it was and add a new step, or reopen it first with \`tieoff reject ${id} --reason TEXT\`.`,
    )
  }
}
