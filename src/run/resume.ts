import { existsSync } from 'node:fs'
import { z } from 'zod'
import { type AttemptState, acceptedSteps, fold, type ProgressOptions } from '../engine/index.js'
import { flagsSchema, type GivenFlags, mergeFlags, readPlanOrBacklog, reopenProject } from '../project/index.js'
import { type SecretMask, Store } from '../store/index.js'
import { InputError, readJson, removePath } from '../support/index.js'
import { recordLeftDecisions } from './decisions/load-run.js'
import { chooseRunAgent, type EndedRun, type LaunchedEvent, launchRun } from './launch.js'
import { intentPath, journalPath, lockRun, openJournal, storePath } from './run-folder.js'
import { startRun } from './start.js'

/** Goes on with a run, under its plan as that now stands. */
export async function resumeRun(folder: string, given: GivenFlags, options: ProgressOptions = {}): Promise<EndedRun> {
  using _lock = lockRun(folder)
  if (!existsSync(journalPath(folder))) return await startAgain(folder, given, options)
  // They were made under the earlier launch, whose seal says whether they can be trusted.
  await recordLeftDecisions(folder)
  const journal = openJournal(folder)
  const state = fold(journal.events)
  const project = await reopenProject(state)
  const store = new Store(storePath(folder))
  const stored = flagsSchema.parse(JSON.parse((await store.read(state.launch.flags)).toString()))
  const flags = mergeFlags(stored, flagsSchema.parse(given))
  const agent = chooseRunAgent(project, flags, given)
  const record = (launched: LaunchedEvent, mask: SecretMask) => {
    refuseChanges(state, launched)
    journal.mask = mask
    journal.append(launched, state.sequence)
    return journal
  }
  const { start } = state.started
  return await launchRun({
    ...options,
    folder,
    project,
    store,
    start,
    flags,
    agent,
    record,
    past: journal.events,
    noSandbox: given.noSandbox,
  })
}

const intentSchema = z.object({
  root: z.string(),
  plan: z.string(),
  detected: z.record(z.string(), z.unknown()).optional(),
  given: flagsSchema.extend({ from: z.string().optional() }),
})

/** For a run that was killed before it had a journal. */
async function startAgain(folder: string, more: GivenFlags, options: ProgressOptions): Promise<EndedRun> {
  const intent = readJson(intentPath(folder), intentSchema)
  if (!intent) throw new InputError('This run was stopped before it began. Start a new one with `tieoff run`.')
  const { root, plan, detected, given } = intent
  const flags = { ...mergeFlags(given, more), from: given.from, noSandbox: more.noSandbox }
  const ended = await startRun(root, await readPlanOrBacklog(plan, root, { detected }), flags, options)
  removePath(folder)
  return ended
}

function refuseChanges(state: AttemptState, { outline, sealedKey }: LaunchedEvent): void {
  const before = state.launch
  if (before.isolation !== 'enforced' && !state.isAtRest && sealedKey !== before.sealedKey) {
    throw new InputError(
      'The plan or a sealed file changed while the run was unfinished, and without an enforced seal the agent may have done it. Undo the change, or start a new run.',
    )
  }
  const regrading = [...state.steps].flatMap(([id, { work }]) => (work?.awaitsRegrading ? id : []))
  for (const id of [...acceptedSteps(state).map(({ step }) => step), ...regrading]) {
    const [old, now] = [before.outline, outline].map(({ steps }) => steps.find((step) => step.id === id))
    if (old?.keys.request === now?.keys.request) continue
    const change = now ? 'its request has changed' : 'it is no longer in the plan'
    throw new InputError(
      `Step ${id} is accepted, but ${change}. Put it back as it was and add a new step, or reopen it first with \`tieoff reject ${id} --reason TEXT\`.`,
    )
  }
}
