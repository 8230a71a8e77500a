import { existsSync } from 'node:fs'
import { type ProgressOptions, readCommitStyle } from '../engine/index.js'
import { backlogReaderVersion, type Plan, placeholderRequest } from '../plan/index.js'
import { flagsSchema, type GivenFlags, openProject } from '../project/index.js'
import { Commits, captureStart, type JournalEvent, type SecretMask, Store } from '../store/index.js'
import { InputError, removePath, writeJson } from '../support/index.js'
import { chooseRunAgent, type EndedRun, type LaunchedEvent, launchRun } from './launch.js'
import { createJournal, createRunFolder, intentPath, journalPath, lockRun, storePath } from './run-folder.js'

/** Runs a plan from the beginning, as far as it can go. */
export async function startRun(
  root: string,
  plan: Plan,
  given: GivenFlags & { from?: string },
  options: ProgressOptions = {},
): Promise<EndedRun> {
  const project = await openProject(root, plan, given.attended)
  const unwritten = plan.chain.steps.find(({ request }) => request.startsWith(placeholderRequest))
  if (unwritten)
    throw new InputError(
      `${plan.path}:${unwritten.line}: Step ${unwritten.id} is still the placeholder. Say what the agent should do.`,
    )
  const flags = flagsSchema.parse(given)
  const agent = chooseRunAgent(project, flags, given)
  const { id, folder } = createRunFolder(root)
  try {
    using _lock = lockRun(folder)
    // Reading a large checkout takes a while, and a run that is killed meanwhile can be begun again from this.
    writeJson(intentPath(folder), {
      root,
      plan: plan.path,
      detected: plan.detected,
      given: { ...flags, from: given.from },
    })
    const store = new Store(storePath(folder))
    const start = await captureStart(root, store, project, given.from)
    const origin = given.from
      ? { commit: start.head, edits: [] }
      : await new Commits(root, store).commitOrigin(start, project.isLeftOut)
    const { path, detected } = plan
    const commitStyle = await readCommitStyle(root, start.head)
    const reader = detected && backlogReaderVersion
    const started: JournalEvent = {
      type: 'started',
      run: id,
      root,
      plan: path,
      detected,
      reader,
      start,
      origin,
      commitStyle,
    }
    const record = (launched: LaunchedEvent, mask: SecretMask) => {
      const journal = createJournal(folder, [started, launched], mask)
      removePath(intentPath(folder))
      return journal
    }
    return await launchRun({
      ...options,
      folder,
      project,
      store,
      start,
      flags,
      agent,
      record,
      noSandbox: given.noSandbox,
    })
  } finally {
    if (!existsSync(journalPath(folder))) removePath(folder)
  }
}
