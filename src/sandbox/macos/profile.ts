// No Mac can check this file's syntax, so it keeps to forms and names from profiles that are in use on Macs.

import { isWithin, parentsOf } from '../../support/index.js'

/** What a command may do at a path and below it. A deeper rule wins, and at one path the later one. */
export interface PathRule {
  access: 'hide' | 'read' | 'write'
  path: string
  /** Narrows the rule to the paths below that match this regular expression. */
  pattern?: string
}

export interface ProfileOptions {
  cwd: string
  files: PathRule[]
  /** Where Unix sockets may be connected to, by rules that do not say `hide`. */
  sockets: PathRule[]
  network: boolean
  keychain: boolean
}

// The profile's reader lacks JSON's `\u`, so with that escape a rule would miss a name that has a control character.
const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`
const rule = (head: string, filters: string[]) => (filters.length > 0 ? [`(${head} ${filters.join(' ')})`] : [])
const literals = (paths: string[]) => [...new Set(paths)].map((path) => `(literal ${quoted(path)})`)
const allowServices = (names: string[]) =>
  rule(
    'allow mach-lookup',
    names.map((name) => `(global-name "com.apple.${name}")`),
  )

const devices = '(regex #"^/dev/(null|zero|u?random|dtracehelper|stdout|stderr|tty|ptmx)$") (subpath "/dev/fd")'
const terminals = '(regex #"^/dev/ttys[0-9]+")'
const chromium =
  '(global-name-regex #"^(org\\.chromium|com\\.google)\\..*(MachPortRendezvousServer|child_port_handshake)")'

// Apple Events, `open`, launchd's jobs and the clipboard are denied by not being named.
const common = [
  '(version 1)',
  '(deny default)',
  '(allow process-exec process-fork pseudo-tty sysctl-read system-socket iokit-get-properties user-preference-read)',
  '(allow ipc-posix* ipc-sysv*)',
  '(allow signal process-info* mach-priv-task-port (target same-sandbox))',
  // It is setuid, which no sandboxed program may be.
  '(allow process-exec (with no-sandbox) (literal "/bin/ps"))',
  '(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient") (iokit-registry-entry-class "IOSurfaceRootUserClient"))',
  // These two change a file through a descriptor that may only read it.
  '(deny system-fcntl (fcntl-command 80 110))',
  ...allowServices([
    ...['system.opendirectoryd.libinfo', 'system.opendirectoryd.membership', 'bsd.dirhelper', 'FSEvents'],
    ...['logd', 'system.logger', 'system.notification_center', 'cfprefsd.agent', 'cfprefsd.daemon'],
    ...['fonts', 'FontObjectsServer', 'PowerManagement.control', 'lsd.mapdb', 'coreservices.launchservicesd'],
    ...['SystemConfiguration.configd', 'SystemConfiguration.DNSConfiguration'],
  ]),
  `(allow mach-register mach-lookup ${chromium})`,
  '(allow file-read*)',
  `(allow file-write* ${devices})`,
  `(allow file-ioctl ${devices} ${terminals})`,
  // Only a terminal that the command opened itself has the extension.
  `(deny file-read* ${terminals})`,
  `(allow file-read* file-write* (require-all ${terminals} (extension "com.apple.sandbox.pty")))`,
  // `localhost` would not match the IPv4 address of a dual-stack socket.
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-bind network-inbound (local unix-socket (path-regex #"^/")))',
  // Even `localhost` is resolved there.
  '(allow network-outbound (literal "/private/var/run/mDNSResponder"))',
]

const online = [
  '(allow network-outbound (remote ip))',
  ...allowServices(['dnssd.service', 'networkd', 'ocspd', 'trustd.agent', 'SecurityServer']),
]
const offline = ['(allow network-outbound (remote ip "localhost:*"))']
const keychainServices = allowServices(['securityd.xpc', 'secd', 'trustd'])

/** A profile for `sandbox-exec`. Of the rules for one operation, the last that matches wins. */
export function seatbeltProfile({ cwd, files, sockets, network, keychain }: ProfileOptions): string {
  const ordered = byDepth(files)
  const accessAt = (path: string) => ordered.findLast((rule) => !rule.pattern && isWithin(path, rule.path))?.access
  const pinned = [...new Set(ordered.flatMap(({ path }) => [...parentsOf(path), path]))]
  const aboveShown = ordered.flatMap(({ access, path }) => (access === 'hide' ? [] : parentsOf(path)))
  const isHidden = (path: string) => accessAt(path) === 'hide'
  return [
    ...common,
    ...(network ? online : offline),
    ...(keychain ? keychainServices : []),
    ...byDepth(sockets).map(socketRule),
    ...ordered.flatMap(fileRules),
    // Resolving a path looks at every folder above it, and Bun lists those above the one that it starts in.
    ...rule('allow file-read-metadata', literals([...new Set(aboveShown)].filter(isHidden))),
    ...rule('allow file-read*', literals(parentsOf(cwd).filter(isHidden))),
    // Rules go by path, so renaming a folder would take all that is in it out from under them, and a link in its
    // place would mislead tieoff.
    ...rule('deny file-write-unlink', literals(pinned.filter((path) => accessAt(path) === 'write'))),
  ].join('\n')
}

function byDepth(rules: PathRule[]): PathRule[] {
  const depth = ({ path, pattern }: PathRule) => path.length + (pattern ? 0.5 : 0)
  return rules.toSorted((a, b) => depth(a) - depth(b))
}

// Only wildcards, since a rule for a single operation outranks any later one for its wildcard.
function fileRules({ access, path, pattern }: PathRule): string[] {
  const place = pattern ? `(regex ${quoted(pattern)})` : `(subpath ${quoted(path)})`
  if (access === 'read') return [`(allow file-read* ${place})`, `(deny file-write* ${place})`]
  return [`(${access === 'write' ? 'allow' : 'deny'} file-read* file-write* ${place})`]
}

function socketRule({ access, path, pattern }: PathRule): string {
  const place = pattern ? `(path-regex ${quoted(pattern)})` : `(subpath ${quoted(path)})`
  return `(${access === 'hide' ? 'deny' : 'allow'} network-outbound (remote unix-socket ${place}))`
}
