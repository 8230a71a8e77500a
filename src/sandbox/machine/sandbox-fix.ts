import { windowsFix } from '../../support/index.js'
import type { MachineFacts } from './machine-facts.js'

/** Ubuntu lets a program make a user namespace, and then denies it every right there. */
const deniedInNamespace = /setting up [ug]id map: Permission denied|RTM_NEW(ADDR|LINK)/
/** The ways in which bubblewrap fails before it has mounted anything. */
export const namespaceFailure = new RegExp(
  `${deniedInNamespace.source}|creat\\w+ (a )?new namespace|Failed to make / slave|pivot_root`,
  'i',
)

const installers: [RegExp, string][] = [
  [/^(debian|ubuntu)$/, 'apt-get update && sudo apt-get install -y bubblewrap'],
  [/^(fedora|rhel|centos|amzn)$/, 'dnf install -y bubblewrap'],
  [/^arch$/, 'pacman -S bubblewrap'],
  [/suse/, 'zypper install -y bubblewrap'],
  [/^alpine$/, 'apk add bubblewrap util-linux-misc'],
]

/** What cures a sandbox's `failure` on a machine, as lines for a shell: commands, and comments that explain them. */
export function findSandboxFix(failure: string, facts: MachineFacts): string[] {
  if (facts.platform === 'win32') return windowsFix
  if (facts.platform === 'darwin')
    return ['# Sandboxes do not nest on macOS. Start tieoff from a plain terminal, outside any agent’s sandbox.']
  if (facts.platform !== 'linux') return ['# Run tieoff on Linux, for example in a virtual machine.']
  if (/-Microsoft$/.test(facts.kernel))
    return [
      '# WSL1 has no namespaces. In PowerShell, convert this distribution, by the name that `wsl --list` gives it:',
      'wsl --set-version NAME 2',
    ]
  if (facts.isRoot && /source path .*Permission denied/.test(failure))
    return [
      '# In the sandbox, root cannot enter another user’s folders. Run tieoff as that user, or:',
      'export HOME=/root',
    ]
  const lines = [...(facts.bwrap ? [] : installBubblewrap(facts)), ...allowNamespaces(failure, facts)]
  if (lines.length === 0) return ['# The cause is not a known one. This shows whether bubblewrap works at all:', trial]
  // Root often has no sudo, above all in a container. What is to be run on its host keeps it.
  return lines.map((line) => (facts.isRoot && !facts.container ? withoutSudo(line) : line))
}

const trial = 'bwrap --unshare-all --ro-bind / / --dev /dev true'
const withoutSudo = (line: string) => line.replaceAll('sudo ', '')

function installBubblewrap({ distributions, isRoot }: MachineFacts): string[] {
  if (distributions.includes('nixos')) return ['nix-env -iA nixos.bubblewrap']
  const command = installers.find(([name]) => distributions.some((id) => name.test(id)))?.[1]
  if (!command) return ['# Install the package `bubblewrap` with your system’s package manager.']
  return [isRoot ? withoutSudo(command) : `sudo ${command}`]
}

function allowNamespaces(failure: string, facts: MachineFacts): string[] {
  const { settings, container, bwrap, isRoot } = facts
  const isRefused = namespaceFailure.test(failure) || /Can't mount .*(Permission denied|not permitted)/.test(failure)
  if (bwrap && !isRefused) return []
  const isPrivileged = isRoot && !container
  const isRestricted =
    deniedInNamespace.test(failure) ||
    (settings['kernel.apparmor_restrict_unprivileged_userns'] === '1' && !isPrivileged)
  const raiseLimit = setForGood('user.max_user_namespaces', 15000)
  const allowClone = setForGood('kernel.unprivileged_userns_clone', 1)
  const kernel = [
    ...(settings['user.max_user_namespaces'] === '0' || /ENOSPC/.test(failure) ? raiseLimit : []),
    ...(settings['kernel.unprivileged_userns_clone'] === '0' && !isPrivileged ? allowClone : []),
  ]
  if (container) {
    const onHost = [...kernel, ...(isRestricted ? liftRestriction : [])]
    const flags = containerFix(facts, Boolean(bwrap) && onHost.length === 0)
    return onHost.length > 0 ? [...flags, '# On the container’s host, allow user namespaces:', ...onHost] : flags
  }
  const known = [
    ...(kernel.length > 0 ? ['# This kernel has user namespaces turned off.', ...kernel] : []),
    ...(isRestricted ? appArmorFix(bwrap ?? '/usr/bin/bwrap') : []),
  ]
  if (known.length > 0 || !bwrap || !namespaceFailure.test(failure)) return known
  return [
    '# No setting of this kernel forbids user namespaces, so a container, a chroot or another sandbox around tieoff does.',
    ...containerFix({ ...facts, container: 'docker' }, true),
  ]
}

function setForGood(name: string, value: number): string[] {
  return [`echo '${name}=${value}' | sudo tee /etc/sysctl.d/99-${name}.conf`, `sudo sysctl -w ${name}=${value}`]
}

const liftRestriction = setForGood('kernel.apparmor_restrict_unprivileged_userns', 0)

function appArmorFix(bwrap: string): string[] {
  const profile = `abi <abi/4.0>, profile tieoff-bwrap "${bwrap}" flags=(unconfined) { userns, }`
  return [
    '# AppArmor restricts user namespaces here. Allow them to bubblewrap and what it starts:',
    `echo '${profile.replaceAll("'", "'\\''")}' | sudo tee /etc/apparmor.d/tieoff-bwrap`,
    'sudo apparmor_parser -r /etc/apparmor.d/tieoff-bwrap',
    '# Or allow them to every program:',
    ...liftRestriction.map((line) => `#   ${line}`),
  ]
}

/** Names the confinements that are in force. If none shows and the container `isToBlame`, it names the likely ones. */
function containerFix({ container, hasSeccompFilter, securityLabel }: MachineFacts, isToBlame: boolean): string[] {
  const seen = [
    // Podman's own filter allows namespaces.
    ...(hasSeccompFilter && container !== 'podman' ? ['seccomp=unconfined'] : []),
    ...(securityLabel.includes('(enforce)') ? ['apparmor=unconfined'] : []),
    ...(securityLabel.includes(':container_t:') ? ['label=disable'] : []),
  ]
  if (seen.length === 0 && !isToBlame) return []
  const options = seen.length > 0 ? seen : ['seccomp=unconfined', ...(hasSeccompFilter ? [] : ['apparmor=unconfined'])]
  const cost = '# That lifts those filters from the whole container. It adds no capability, device or file of the host.'
  if (container === 'kubernetes') {
    const context = 'securityContext: { seccompProfile: { type: Unconfined }, appArmorProfile: { type: Unconfined } }'
    return ['# This pod forbids namespaces. Give its container:', context, cost]
  }
  const flags = options.flatMap((option) => ['--security-opt', option])
  if (container === 'devcontainer') {
    const line = `"runArgs": [${flags.map((flag) => `"${flag}"`).join(', ')}]`
    return ['# This container forbids namespaces. Add to devcontainer.json, and rebuild it:', line, cost]
  }
  return ['# Start the container with these options, beside your own:', `${container} run ${flags.join(' ')} …`, cost]
}
