import { outputOf } from '../sandbox/index.js'
import { type FileEntry, git, overlayFiles, type Store, type TreeId } from '../store/index.js'
import { CannotRunError, clipStart, Interrupted } from '../support/index.js'
import { type Attempt, plannedStep, workspaceHistory } from './attempt.js'

/** The tree that a step's reference solution makes of the previous step's. */
export async function applyReference(attempt: Attempt, id: string, base: TreeId): Promise<TreeId> {
  if (attempt.scripts) return attempt.scripts.reference(id, base)
  const { runtime, sealed } = attempt.context
  const patch = sealed.get(plannedStep(attempt, id).reference?.patch ?? '')
  if (!patch) throw new CannotRunError(`Step ${id} has no reference solution, so the next step cannot start from one.`)
  return applyPatch(runtime.store, patch, base)
}

export async function applyPatch(store: Store, patch: FileEntry, base: TreeId): Promise<TreeId> {
  const input = await store.read(patch)
  if (input.length === 0) return base
  return store.withIndex(await store.files(base), async (env) => {
    await git(['apply', '--cached', '--whitespace=nowarn'], store.options({ env, input }))
    return git(['write-tree'], store.options({ env }))
  })
}

/** The tree that the agent is handed, after the step's own files and script. */
export async function applyPreparation(attempt: Attempt, id: string, base: TreeId): Promise<TreeId> {
  if (attempt.scripts) return attempt.scripts.prepare(id, base)
  const { context, workspace, recorder } = attempt
  const { store, signal } = context.runtime
  const { files = [], script } = plannedStep(attempt, id).prepare ?? {}
  const given = new Map(files.map(({ from, to }) => [to, context.sealed.get(from) ?? '']))
  const tree = await store.write(overlayFiles(await store.files(base), given))
  if (!script) return tree
  const failure = await workspace.prepare(tree, workspaceHistory(recorder.state, base))
  if (failure) throw new CannotRunError(`The plan's setup failed in the workspace: ${failure.message}`)
  const { timeoutMs } = recorder.state.launch.limits
  const exit = await workspace.exec({ argv: ['/bin/sh', '-c', script], env: {}, signal, timeoutMs })
  if (signal.aborted) throw new Interrupted()
  if (exit.code !== 0)
    throw new CannotRunError(`The script that prepares step ${id} failed: ${clipStart(outputOf(exit), 2000)}`)
  return workspace.workTree.snapshot()
}
