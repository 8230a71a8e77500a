import { lstatSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import type { ExecContext } from '../../runners/index.js'
import { count, languageOf, readRegularFile, someOf } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'

// Linux counts the connections that were accepted in a network, and services have one to themselves. Wherever that
// count is missing, or a service's data has changed or holds a socket, the service may have been reached.
const services = `accepted() { awk '/^Tcp: [0-9]/ { print $7 }' /proc/net/snmp 2>/dev/null; }
data() { env | sed -n 's/^\\([A-Z0-9_]*\\)_PORT=.*/\\1_DATA/p' | while read -r name; do printenv "$name"; done; }
stored() { data | while read -r folder; do find "$folder" -type s -exec echo socket $1 \\; -o -exec ls -ldn --full-time {} + 2>&1 || echo $1; done; }
state() { accepted | grep . || echo $1; stored $1; }`
// The caches of compilers change no result.
const temporaryFiles = `state() { { ls -A /tmp "$HOME"; ls -A "$HOME/.cache"; } 2>/dev/null | grep -Ev 'jiti|compile-cache|^tsx-|^\\.cache$'; }`

const watching = (state: string) => `${state}
out=$1; shift; before=$(state before); "$@"; code=$?
[ "$before" = "$(state after)" ] && : >"$out/same"; exit $code`

/** A context whose commands are watched. One that is ended early counts as having had an effect. */
interface Watched {
  context: ExecContext
  hadEffect(): boolean
}

function watch(context: ExecContext, state: string): Watched {
  let hadEffect = false
  const exec: ExecContext['exec'] = async (argv, options) => {
    const out = mkdtempSync(join(context.scratch, 'watch-'))
    const exit = await context.exec(['/bin/sh', '-c', watching(state), 'sh', out, ...argv], options)
    hadEffect ||= !lstatSync(join(out, 'same'), { throwIfNoEntry: false })
    return exit
  }
  return { context: { ...context, exec }, hadEffect: () => hadEffect }
}

/** Tells whether commands may have reached a service, which then has to be made fresh. */
export function watchServices(tree: PreparedTree, context: ExecContext): Watched {
  return hasServices(tree) ? watch(context, services) : { context, hadEffect: () => false }
}

/** Tells whether commands have left files in /tmp or the home folder, which all that run in one sandbox share. */
export function watchTemporaryFiles(context: ExecContext): Watched {
  return watch(context, temporaryFiles)
}

export function hasServices(tree: PreparedTree): boolean {
  return Object.keys(tree.environment.settings.services).length > 0
}

const manyFiles = 5

/** Says what was destroyed, if these writes removed source or replaced much of the tree. A data file or two may change. */
export async function describeDestruction(
  tree: PreparedTree,
  root: string,
  writes: string[],
): Promise<string | undefined> {
  const tracked = writes.filter((path) => tree.files.has(path))
  const harmed: string[] = []
  let removesSource = false
  for (const path of tracked) {
    const entry = tree.files.get(path)
    const bytes = readRegularFile(root, path)
    if (entry && bytes?.equals(await tree.environment.runtime.store.read(entry))) continue
    harmed.push(path)
    removesSource ||= !bytes?.toString().trim() && languageOf(path) !== undefined
  }
  const isWholesale = harmed.length >= manyFiles || (harmed.length > 1 && harmed.length * 2 > tree.files.size)
  if (!removesSource && !isWholesale) return undefined
  return `deletes or rewrites ${count(harmed.length, 'tracked file')}: ${someOf(harmed.sort(), 3)}`
}
