import type { Command, Exit } from './process.js'

/** How one absolute path looks from inside. All that no mount names is read-only, and a deeper mount wins. */
export type Mount =
  | { kind: 'read' | 'hide'; path: string }
  /** Writes go to `source` instead, where the sandbox can remap paths. */
  | { kind: 'write'; path: string; source?: string }
  /** A new, writable folder whose contents are thrown away. */
  | { kind: 'empty'; path: string }
  | { kind: 'link'; path: string; target: string }
  | Layer

/** A folder of the user's that can be written without changing it. */
export interface Layer {
  kind: 'layer'
  path: string
  /** Where earlier writes are kept. */
  store: string
  /** Whether new writes join them, or are thrown away. */
  keep: boolean
  /** What to show where layers are not to be had: the folder read-only, or only the store. */
  otherwise: 'read' | 'store'
}

export interface Confinement {
  mounts: Mount[]
  network: boolean
}

export interface Sandbox {
  name: 'bubblewrap' | 'sandbox-exec' | 'none'
  run(command: Command, confinement: Confinement): Promise<Exit>
}

/** One mount a path, outermost first. Hiding wins over anything else at the same path, and otherwise the last does. */
export function inOrder(mounts: Mount[]): Mount[] {
  const byPath = new Map<string, Mount>()
  for (const mount of mounts) {
    if (byPath.get(mount.path)?.kind !== 'hide') byPath.set(mount.path, mount)
  }
  return [...byPath.values()].sort((a, b) => a.path.length - b.path.length)
}
