import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { isProcMasked, listWslMounts } from '../../../src/sandbox/machine/mount-table.js'
import { findSandboxFix } from '../../../src/sandbox/machine/sandbox-fix.js'

const ubuntu = {
  platform: 'linux',
  kernel: '6.8.0-40-generic',
  distributions: ['ubuntu', 'debian'],
  isRoot: false,
  bwrap: '/usr/bin/bwrap',
  hasSeccompFilter: false,
  securityLabel: 'unconfined',
  settings: {},
}
const restricted = { 'kernel.apparmor_restrict_unprivileged_userns': '1' }
const docker = { container: 'docker', hasSeccompFilter: true, securityLabel: 'docker-default (enforce)' }
const refused = 'bwrap: No permissions to create a new namespace'
const missing = 'bubblewrap (bwrap) is not installed'

const apt = 'sudo apt-get update && sudo apt-get install -y bubblewrap'
const profile = [
  `echo 'abi <abi/4.0>, profile tieoff-bwrap "/usr/bin/bwrap" flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/tieoff-bwrap`,
  'sudo apparmor_parser -r /etc/apparmor.d/tieoff-bwrap',
]
const sysctl = (name, value) => [
  `echo '${name}=${value}' | sudo tee /etc/sysctl.d/99-${name}.conf`,
  `sudo sysctl -w ${name}=${value}`,
]
const commands = (failure, facts) => findSandboxFix(failure, { ...ubuntu, ...facts }).filter((line) => line[0] !== '#')

test.for([
  ['no bubblewrap', missing, { bwrap: undefined }, [apt]],
  ['none on Fedora', missing, { bwrap: undefined, distributions: ['fedora'] }, ['sudo dnf install -y bubblewrap']],
  ['none for root', missing, { bwrap: undefined, distributions: ['arch'], isRoot: true }, ['pacman -S bubblewrap']],
  ['Ubuntu 24.04 as installed', missing, { bwrap: undefined, settings: restricted }, [apt, ...profile]],
  ['AppArmor', 'bwrap: setting up uid map: Permission denied', {}, profile],
  ['AppArmor, at the network', 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted', {}, profile],
  [
    'Debian’s switch',
    refused,
    { settings: { 'kernel.unprivileged_userns_clone': '0' } },
    sysctl('kernel.unprivileged_userns_clone', 1),
  ],
  [
    'a limit of none',
    'bwrap: Creating new namespace failed: No space left on device',
    { settings: { 'user.max_user_namespaces': '0' } },
    sysctl('user.max_user_namespaces', 15000),
  ],
  ['Docker', refused, docker, ['docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined …']],
  [
    'Docker on Ubuntu 24.04, with its flags',
    'bwrap: setting up uid map: Permission denied',
    { container: 'docker', settings: restricted },
    sysctl('kernel.apparmor_restrict_unprivileged_userns', 0),
  ],
  [
    'a devcontainer in Docker Desktop',
    refused,
    { ...docker, container: 'devcontainer', securityLabel: '' },
    ['"runArgs": ["--security-opt", "seccomp=unconfined"]'],
  ],
  [
    'Podman under SELinux',
    "bwrap: Can't mount devpts on /newroot/dev/pts: Permission denied",
    { ...docker, container: 'podman', securityLabel: 'system_u:system_r:container_t:s0' },
    ['podman run --security-opt label=disable …'],
  ],
  [
    'root in another user’s home',
    "bwrap: Can't find source path /home/me/.local/state/tieoff/probe-1: Permission denied",
    { ...docker, isRoot: true },
    ['export HOME=/root'],
  ],
  ['WSL1', refused, { kernel: '4.4.0-19041-Microsoft' }, ['wsl --set-version NAME 2']],
  ['WSL2', missing, { kernel: '6.6.87.2-microsoft-standard-WSL2', bwrap: undefined }, [apt]],
  ['Windows', 'this system has no sandbox', { platform: 'win32' }, ['wsl --install']],
  ['another fault', 'a sealed file could be read', docker, ['bwrap --unshare-all --ro-bind / / --dev /dev true']],
])('the cure for %s', ([, failure, facts, expected]) => {
  expect(commands(failure, facts)).toEqual(expected)
})

test('an odd path to bubblewrap stays text in the command', () => {
  const [write] = commands(refused, { bwrap: "/opt/it's $HOME/bwrap", settings: restricted })
  const printed = execFileSync('sh', ['-c', write.split(' | ')[0]], { encoding: 'utf8' })
  expect(printed).toContain(`"/opt/it's $HOME/bwrap"`)
})

test('/proc is masked by a container’s mounts, and not by those of a desktop', () => {
  const desktop = 'proc /proc proc rw 0 0\nsystemd-1 /proc/sys/fs/binfmt_misc autofs rw 0 0\n'
  expect([desktop, `${desktop}tmpfs /proc/kcore tmpfs rw 0 0\n`].map((table) => isProcMasked(table))).toEqual([
    false,
    true,
  ])
})

test('WSL’s drives and shared folders are found wherever they are mounted, and its drivers are left', () => {
  const table = [
    '/dev/sdc / ext4 rw 0 0',
    'drivers /usr/lib/wsl/drivers 9p ro,aname=drivers;fmask=222 0 0',
    'none /mnt/wsl tmpfs rw 0 0',
    'none /mnt/wslg tmpfs rw 0 0',
    'C:\\134 /mnt/c 9p rw,aname=drvfs;path=C:\\;uid=1000 0 0',
    'D:\\134 /my\\040disk 9p rw,aname=drvfs;path=D:\\ 0 0',
  ].join('\n')
  const found = listWslMounts('6.6.87.2-microsoft-standard-WSL2', table)
  expect(found).toEqual(['/mnt/wsl', '/mnt/wslg', '/mnt/c', '/my disk'])
  expect(listWslMounts('6.8.0-40-generic', table)).toEqual([])
})
