import type { ExecContext } from '../../runners/index.js'
import type { TreeId } from '../../store/index.js'
import { type PreparedTree, withOwnCheckouts } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'
import { prepareLayers } from './prepare.js'

/**
 * Runs `work` on another tree, installed and built, with the sealed files of `beside`. It gets a checkout of its own, so
 * both trees can be used in turn. Look at its `buildFailure` first.
 */
export async function withOtherTree<T>(
  context: GradingContext,
  beside: PreparedTree,
  tree: TreeId,
  work: (execContext: ExecContext, prepared: PreparedTree) => Promise<T>,
): Promise<T> {
  const { sealed = [], startResults } = beside.options
  const extraSealed = Object.fromEntries(sealed.map((path) => [path, beside.files.get(path) ?? '']))
  const snapshot = await context.runtime.store.files(tree)
  using other = withOwnCheckouts({ ...context, startResults })
  const prepared = await prepareLayers(other, { snapshot, extraSealed })
  return await prepared.use((execContext) => work(execContext, prepared))
}
