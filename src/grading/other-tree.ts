import { Installations } from '../environment/installations.js'
import type { Site } from '../runners/runner.js'
import type { TreeId } from '../store/store.js'
import type { Grader } from './assignment.js'
import { layOut } from './layout.js'
import type { Stage } from './stage.js'
import { checkStage } from './stages.js'

/**
 * Runs `use` on another tree, installed and built, with the sealed files of `beside`. It gets a checkout of its own, so
 * both trees can be used in turn. Look at `stage.buildFailure` first.
 */
export async function onOtherTree<T>(
  grader: Grader,
  beside: Stage,
  tree: TreeId,
  use: (site: Site, stage: Stage) => Promise<T>,
): Promise<T> {
  const { sealed = [], survey } = beside.options
  const held = Object.fromEntries(sealed.map((path) => [path, beside.files.get(path) ?? '']))
  const files = await grader.host.store.files(tree)
  const other = { ...grader, installations: new Installations(grader.host) }
  try {
    const layout = await layOut(other, { snapshot: files, frozen: files, steps: [], held })
    const stage = await checkStage(other, layout, survey)
    return await stage.enter((site) => use(site, stage))
  } finally {
    other.installations.close()
  }
}
