import type { TreeId } from '../../store/index.js'

/** Where a root file system comes from: a Dockerfile's folder, or the name of an image. */
export interface ImageSource {
  context?: string
  name?: string
  timeoutMs: number
}

/** How an image says that it is to be run. */
export interface ImageSettings {
  env: Record<string, string>
  workdir: string
  user?: string
  entrypoint: string[]
}

/** What lies under a container's writable layer. */
export interface RootFileSystem extends ImageSettings {
  /** An image at `/`, or this machine's system folders and toolchains, each at its own place. */
  lowers: { at: string; source: string }[]
  /** Files of this machine that are shown read-only. */
  shown: string[]
  /** Root's home folder, where it is not the one in /etc/passwd. */
  home?: string
  /** The layer to begin with. */
  seed?: TreeId
}

export const usualPath = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'

export const isImage = ({ lowers }: RootFileSystem) => lowers.some(({ at }) => at === '/')
