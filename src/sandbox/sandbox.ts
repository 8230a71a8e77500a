import type { Network } from './network/network.js'
import type { Command, Exit } from './process.js'

/** How one absolute path looks from inside. All that no mount names is read-only, and a deeper mount wins. */
export type Mount =
  | { kind: 'hide'; path: string }
  /** With a `source`, that is shown in its place. */
  | { kind: 'read'; path: string; source?: string }
  /** Writes go to `source` instead, where the sandbox can remap paths. */
  | { kind: 'write'; path: string; source?: string }
  /** A new, writable folder whose contents are thrown away. */
  | { kind: 'empty'; path: string }
  | { kind: 'link'; path: string; target: string }
  | OverlayMount

/** A folder of the user's that can be written without changing it. */
export interface OverlayMount {
  kind: 'layer'
  path: string
  /** Where earlier writes are kept. */
  store: string
  /** Whether new writes are kept there too, or are thrown away. */
  keep: boolean
  /** The store of another layer, whose writes are seen beneath these. */
  under?: string
  /** The folder to show in place of the user's own. */
  source?: string
  /** What matters more where overlays are unavailable: to read all of a toolchain, or to store anywhere in a cache. */
  otherwise: 'read' | 'store'
}

export interface SandboxSpec {
  mounts: Mount[]
  /** An image, to show in place of this machine's root. Only bubblewrap takes it. */
  root?: Mount[]
  network: boolean
  /** Joins a private network, where it would otherwise have one to itself. */
  sharedNetwork?: Network
  /** Loopback ports that must stay in reach. */
  ports?: number[]
  /** The only Unix sockets of other programs that a command may connect to, free of links. `mounts` shows them too. */
  sockets?: string[]
  /** Whose home folder the mounts make, for a sandbox that must build it of links. */
  home?: { store: string; under?: string; keep: boolean; agent?: { store: string } }
  /** Set on an agent's own commands. */
  isAgent?: boolean
}

export interface Sandbox {
  name: 'bubblewrap' | 'sandbox-exec' | 'none'
  /** What it lacks on this machine, in plain sentences. */
  limits?: string[]
  /** Set where each new layer costs a copy of the user's folder. */
  copiesLayers?: boolean
  run(command: Command, spec: SandboxSpec): Promise<Exit>
  /** Absent where commands always share the machine's loopback. */
  privateNetwork?(): Promise<Network>
}

/** One mount a path, outermost first. Hiding wins over anything else at the same path, and otherwise the last does. */
export function orderMounts(mounts: Mount[]): Mount[] {
  const byPath = new Map<string, Mount>()
  for (const mount of mounts) {
    if (byPath.get(mount.path)?.kind !== 'hide') byPath.set(mount.path, mount)
  }
  return [...byPath.values()].sort((a, b) => a.path.length - b.path.length)
}
