// Reads a macOS sandbox profile as its users describe the real thing: a rule for the very operation outranks one for
// its wildcard, and among equals the last that matches wins. It throws at any form that it does not know.

const operations =
  /^(default|file-(read|write)(\*|-metadata|-unlink)|file-ioctl|process-(exec|fork|info\*)|signal|pseudo-tty|sysctl-(read|write)|system-(socket|fcntl)|iokit-(open|get-properties)|user-preference-read|ipc-(posix|sysv)\*|mach-(lookup|register|priv-task-port)|network-(bind|inbound|outbound))$/

function parse(text) {
  const stack = [[]]
  for (const [token] of text.matchAll(/#"[^"]*"|"(?:\\.|[^"\\])*"|[()]|[^\s()]+/g)) {
    if (token === '(') stack.push([])
    else if (token === ')') stack.at(-2).push(stack.pop())
    else
      stack
        .at(-1)
        .push(token[0] === '"' ? token.slice(1, -1).replace(/\\(.)/g, '$1') : token.replace(/^#"(.*)"$/, '$1'))
  }
  if (stack.length !== 1) throw new Error('unbalanced profile')
  return stack[0]
}

function matches([kind, value, ...rest], subject) {
  if (kind === 'subpath') return subject === value || subject.startsWith(`${value}/`)
  if (/^(literal|global-name|sysctl-name|target|iokit-registry-entry-class)$/.test(kind)) return subject === value
  if (/^(regex|path-regex|global-name-regex)$/.test(kind)) return new RegExp(value).test(subject)
  if (kind === 'require-all') return [value, ...rest].every((filter) => matches(filter, subject))
  if (kind === 'extension' || kind === 'fcntl-command') return false
  if (kind !== 'local' && kind !== 'remote') throw new Error(`unknown filter ${kind}`)
  if (value === 'unix-socket') return subject.startsWith('/') && matches(rest[0], subject)
  return !subject.startsWith('/') && (rest[0] !== 'localhost:*' || /^(127\.0\.0\.1|::1)$/.test(subject))
}

/** Gives `may(operation, subject)`, where the subject is a path, an address or a service's name. */
exports.readProfile = (text) => {
  const rules = parse(text)
    .slice(1)
    .map(([verdict, ...parts]) => {
      const names = parts.filter((part) => typeof part === 'string')
      const unknown = names.find((name) => !operations.test(name))
      if (unknown || !/^(allow|deny)$/.test(verdict)) throw new Error(`unknown rule ${verdict} ${unknown}`)
      return { verdict, names, filters: parts.filter((part) => Array.isArray(part) && part[0] !== 'with') }
    })
  return (operation, subject = '') => {
    const applies = ({ filters }) => filters.length === 0 || filters.some((filter) => matches(filter, subject))
    const decide = (name) => rules.findLast((rule) => rule.names.includes(name) && applies(rule))
    return (decide(operation) ?? decide(operation.replace(/-\w+$/, '*')) ?? decide('default')).verdict === 'allow'
  }
}

// Preloaded into Node, it holds the calls that the probe makes to the profile.
if (process.env.STAND_IN_PROFILE) {
  const [fs, net, { dirname, basename, join }] = [require('node:fs'), require('node:net'), require('node:path')]
  const may = exports.readProfile(fs.readFileSync(process.env.STAND_IN_PROFILE, 'utf8'))
  const real = (path) => join(fs.realpathSync(dirname(path)), basename(path))
  const guard = (owner, name, operation, subjectOf) => {
    const original = owner[name]
    owner[name] = (first, ...rest) => {
      if (!may(operation, subjectOf(first))) throw new Error(`EPERM: operation not permitted, ${operation}`)
      return original(first, ...rest)
    }
  }
  guard(fs, 'readFileSync', 'file-read-data', real)
  guard(fs, 'writeFileSync', 'file-write-data', real)
  guard(net, 'connect', 'network-outbound', (address) => address.host ?? real(address.path ?? address))
}
