import { lstatSync } from 'node:fs'
import { basename, join } from 'node:path'
import { CannotRunError, escapeRegExp, isWithin } from '../../support/index.js'
import { homeFolder } from '../home/home-paths.js'
import { prepareLinkedHome } from '../macos/linked-home.js'
import { type PathRule, seatbeltProfile } from '../macos/profile.js'
import { prepareTemporaryFolders } from '../macos/temporary-folders.js'
import { prepareToolSettings } from '../macos/tool-settings.js'
import type { Mount, Sandbox, SandboxSpec } from '../sandbox.js'
import { runAndSweep } from './unconfined.js'

const limits = [
  'macOS cannot guarantee that a process ends with its round. One that survives stays in its sandbox.',
  'Checks share this machine’s loopback, shared memory and /tmp. They cannot open what was in /tmp before them.',
  'The agent can use your Keychain, where its login is.',
  'Package caches start empty, and the toolchains that you have are read-only.',
]

const settingsOfMac = [
  '.CFUserTextEncoding',
  'Library/Preferences/.GlobalPreferences.plist',
  'Library/Preferences/com.apple.security.plist',
]

const listProcesses = '$(/bin/ps -x -o pid=)'

// SIP hides the environment of Apple's programs, so no mark finds them. But a signal from inside the sandbox reaches
// only what is inside too. So this waits there for the command or tieoff to end, and then signals each newer process.
const endStrays = `read _ <&3
for pass in 1 2 3; do
  ended=
  for pid in ${listProcesses}; do case " $$ $1 " in *" $pid "*) ;; *) kill -9 $pid && ended=1 ;; esac; done
  [ $ended ] || break
done`

// It is started only where tieoff's own process is alive and out of a signal's reach, which proves the confinement.
// `set -m` gives it a process group of its own, so that it outlasts the command's.
const start = `if ! kill -0 $PPID 2>/dev/null; then
  older=$(echo ${listProcesses})
  case " $older " in *" $PPID "*)
    set -m
    (unset \${!TIEOFF_MARK_*}; exec /bin/bash --posix -c '${endStrays}' sh "$older") </dev/null >/dev/null 2>&1 &
    set +m
  esac
fi
exec "$@" 3<&-`

/** The macOS sandbox, started by `program`. It can only allow and deny paths, and never remap them. */
export function createSeatbelt(program: string): Sandbox {
  return {
    name: 'sandbox-exec',
    limits,
    async run(command, spec) {
      const { cwd } = command
      using temporary = prepareTemporaryFolders(command, spec)
      const mounts = [...spec.mounts.filter(({ path }) => !temporary.shared.includes(path)), ...listMacMounts(spec)]
      const home = prepareLinkedHome({ ...spec, mounts }, command.env, temporary.own)
      const profile = seatbeltProfile({
        cwd,
        files: [...temporary.files, ...home.files, ...listPackageScratch(spec, cwd), ...listFormerState()],
        sockets: [...temporary.sockets, ...listSockets(spec, cwd)],
        network: spec.network,
        keychain: spec.home?.agent !== undefined,
      })
      const settings = prepareToolSettings(command, { HOME: home.env.HOME, TMPDIR: temporary.own }, spec.network)
      const env = { ...command.env, ...home.env, ...temporary.env, ...settings }
      const argv = [program, '-p', profile, '/bin/bash', '--posix', '-c', start, 'sh', ...command.argv]
      const exit = await runAndSweep({ ...command, argv, env }, { sharesPipe: true })
      // Its code for a profile that it cannot compile, which says nothing of the command.
      if (exit.code === 65 && !exit.stdout && exit.stderr.startsWith('sandbox-exec: '))
        throw new CannotRunError(`The sandbox did not start. ${exit.stderr.trim()}`)
      return exit
    },
  }
}

export const seatbelt = createSeatbelt('/usr/bin/sandbox-exec')

function listMacMounts({ home }: SandboxSpec): Mount[] {
  const inHome = (kind: PathRule['access'], path: string): Mount => ({ kind, path: join(homeFolder(), path) })
  return [
    ...settingsOfMac.map((path) => inHome('read', path)),
    // Saving a refreshed login replaces the Keychain's file.
    inHome(home?.agent ? 'write' : 'hide', 'Library/Keychains'),
  ]
}

/** A service's packages are read-only, apart from the folders that tools write as they start. */
function listPackageScratch({ mounts }: SandboxSpec, cwd: string): PathRule[] {
  return mounts
    .filter(({ kind, path }) => kind === 'layer' && basename(path) === 'node_modules' && isWithin(path, cwd))
    .map(({ path }) => ({ access: 'write', path, pattern: `^${escapeRegExp(path)}/\\.(vite|vite-temp|cache)(/.*)?$` }))
}

/** Sockets in the command's tree and its services' folder are its own. A folder in `allow` lets in none. */
function listSockets({ mounts, sockets = [] }: SandboxSpec, cwd: string): PathRule[] {
  const state = mounts.find(({ kind, path }) => kind === 'hide' && isWithin(cwd, path))?.path ?? cwd
  const isOwn = ({ kind, path }: Mount) => kind === 'write' && (isWithin(path, state) || path.includes('/tieoff-data-'))
  return [...mounts.filter(isOwn).map(({ path }) => path), ...sockets].map((path) => ({ access: 'write', path }))
}

/** The link that is left where the state used to lie. A virtualenv of an older run still names it. */
function listFormerState(): PathRule[] {
  const path = join(homeFolder(), 'Library/Application Support/tieoff')
  return [{ access: lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? 'read' : 'hide', path }]
}
