import { resolve } from 'node:path'
import { hashFiles, prepareImageRoot, type Runtime, sandboxInImage } from '../environment/index.js'
import type { Sandbox } from '../sandbox/index.js'
import { CannotRunError, InputError, isWithin, realPath } from '../support/index.js'
import type { TestSource } from './source.js'

type ImageSource = Pick<TestSource, 'root' | 'settings' | 'sealedPaths'>

const buildLimitMs = 3_600_000

function findBuildContext({ root, settings, sealedPaths = [] }: ImageSource): string | undefined {
  const folder = settings.image?.folder
  if (folder === undefined) return undefined
  const context = realPath(resolve(root, folder))
  const exposed = sealedPaths.find((path) => isWithin(realPath(resolve(root, path)), context))
  if (!exposed) return context
  throw new InputError(
    `The Dockerfile's folder holds ${exposed}, which the image could hand to the agent. Put the Dockerfile in a folder of its own.`,
  )
}

/** Changes when the settings name another image, or a file beside its Dockerfile changes. */
export function hashImageSource(source: ImageSource): string | undefined {
  const context = findBuildContext(source)
  return context ? hashFiles(context) : source.settings.image?.name
}

/** The sandbox in which commands run: that of this machine, or one in the image that the settings name. */
export async function sandboxForImage(
  source: ImageSource,
  sandbox: Sandbox,
  { signal, onActivity }: Pick<Runtime, 'signal' | 'onActivity'>,
): Promise<Sandbox> {
  const { image } = source.settings
  if (!image) return sandbox
  if (sandbox.name !== 'bubblewrap')
    throw new CannotRunError('A plan with an image needs bubblewrap, which does not work here. Run `tieoff doctor`.')
  onActivity('getting the image')
  const wanted = { name: image.name, context: findBuildContext(source), timeoutMs: buildLimitMs }
  return sandboxInImage(sandbox, await prepareImageRoot(wanted, signal))
}
