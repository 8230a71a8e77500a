import type { ExecContext } from '../../runners/index.js'
import type { TreeId } from '../../store/index.js'
import { type PreparedTree, withOwnCheckouts } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'
import { composeTrees } from './grading-trees.js'
import { prepareForChecks } from './prepare.js'

/**
 * Runs `use` on another tree, installed and built, with the sealed files of `beside`. It gets a checkout of its own, so
 * both trees can be used in turn. Look at `stage.buildFailure` first.
 */
export async function withOtherTree<T>(
  grader: GradingContext,
  beside: PreparedTree,
  tree: TreeId,
  use: (site: ExecContext, stage: PreparedTree) => Promise<T>,
): Promise<T> {
  const { sealed = [], survey } = beside.options
  const held = Object.fromEntries(sealed.map((path) => [path, beside.files.get(path) ?? '']))
  const files = await grader.runtime.store.files(tree)
  const other = withOwnCheckouts(grader)
  try {
    const layout = await composeTrees(other, { snapshot: files, frozen: files, steps: [], extraSealed: held })
    const stage = await prepareForChecks(other, layout, survey)
    return await stage.use((site) => use(site, stage))
  } finally {
    other[Symbol.dispose]()
  }
}
