import { resolve } from 'node:path'
import type { ProgressOptions } from '../engine/index.js'
import { hashFiles, prepareImageRoot, sandboxInImage } from '../environment/index.js'
import type { Sandbox } from '../sandbox/index.js'
import { CannotRunError, InputError, isWithin, realPath } from '../support/index.js'
import type { Project } from './project.js'

const buildLimitMs = 3_600_000

function findBuildContext({ root, plan }: Project): string | undefined {
  const folder = plan.chain.settings.image?.folder
  if (folder === undefined) return undefined
  const context = realPath(resolve(root, folder))
  const held = [plan.path, ...plan.sealed].find((path) => isWithin(realPath(resolve(root, path)), context))
  if (!held) return context
  throw new InputError(
    `The Dockerfile's folder holds ${held}, which the image could hand to the agent. Put the Dockerfile in a folder of its own.`,
  )
}

/** Changes when the plan names another image, or a file beside its Dockerfile changes. */
export function hashImageSource(project: Project): string | undefined {
  const context = findBuildContext(project)
  return context ? hashFiles(context) : project.plan.chain.settings.image?.name
}

/** The sandbox in which a plan's commands run: that of this machine, or one in the plan's image. */
export async function withImage(project: Project, sandbox: Sandbox, watcher: ProgressOptions): Promise<Sandbox> {
  const { image } = project.plan.chain.settings
  if (!image) return sandbox
  if (sandbox.name !== 'bubblewrap')
    throw new CannotRunError('A plan with an image needs bubblewrap, which does not work here. Run `tieoff doctor`.')
  watcher.onProgress?.({ type: 'doing', activity: 'getting the image' })
  const source = { name: image.name, context: findBuildContext(project), timeoutMs: buildLimitMs }
  return sandboxInImage(sandbox, await prepareImageRoot(source, watcher.signal ?? new AbortController().signal))
}
