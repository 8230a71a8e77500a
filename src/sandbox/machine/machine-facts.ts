import { existsSync } from 'node:fs'
import { release } from 'node:os'
import { readOrEmpty, realPath } from '../../support/index.js'
import { findProgram } from '../programs.js'

/** What decides whether a sandbox can start on a machine. */
export interface MachineFacts {
  platform: string
  /** The kernel's release, which also names the version of WSL. */
  kernel: string
  /** `ID` and `ID_LIKE` from /etc/os-release. */
  distributions: string[]
  isRoot: boolean
  bwrap?: string
  container?: 'docker' | 'podman' | 'devcontainer' | 'kubernetes'
  hasSeccompFilter: boolean
  /** The AppArmor profile or SELinux context of this process. */
  securityLabel: string
  /** Kernel settings by their sysctl names. One that this kernel lacks is empty. */
  settings: Partial<Record<(typeof settingNames)[number], string>>
}

const settingNames = [
  'kernel.apparmor_restrict_unprivileged_userns',
  'kernel.unprivileged_userns_clone',
  'user.max_user_namespaces',
] as const

const readText = (path: string) => readOrEmpty(path).toString().trim()

export function readMachineFacts(): MachineFacts {
  const ids = readText('/etc/os-release').matchAll(/^ID(?:_LIKE)?=["']?([^"'\n]*)/gm)
  const bwrap = findProgram('bwrap')
  const settings = settingNames.map((name) => [name, readText(`/proc/sys/${name.replace('.', '/')}`)])
  return {
    platform: process.platform,
    kernel: release(),
    distributions: [...ids].flatMap(([, names = '']) => names.split(' ')),
    isRoot: process.getuid?.() === 0,
    bwrap: bwrap && realPath(bwrap),
    container: findContainer(),
    hasSeccompFilter: /^Seccomp:\s*2$/m.test(readText('/proc/self/status')),
    securityLabel: readText('/proc/self/attr/current'),
    settings: Object.fromEntries(settings),
  }
}

function findContainer(): MachineFacts['container'] {
  const { env } = process
  const engine = existsSync('/run/.containerenv') ? 'podman' : existsSync('/.dockerenv') ? 'docker' : undefined
  if (env.REMOTE_CONTAINERS || env.CODESPACES || env.DEVCONTAINER) return 'devcontainer'
  return env.KUBERNETES_SERVICE_HOST ? 'kubernetes' : engine
}
