import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { runProcess } from '../../src/sandbox/process.js'
import { makeFolder } from './files.js'

// What the runner of these tests sets for itself would change the runner under test.
const ownVariables = /^(VITEST|NODE_ENV$|NODE_OPTIONS$|NODE_TEST_|TEST$|npm_)/

/** A `Site` that runs real processes in `root`, with no sandbox. `env` is added to this process's variables. */
export function createExecContext(root, { timeoutMs = 120_000, env: added = {}, isAgentFile = undefined } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !ownVariables.test(name))
  const env = { ...Object.fromEntries(inherited), ...added }
  return {
    root,
    scratch: makeFolder(),
    cache: makeFolder(),
    env,
    isAgentFile,
    exec: (argv, options = {}) =>
      runProcess({ ...options, argv, cwd: options.cwd ?? root, env: { ...env, ...options.env }, timeoutMs }),
  }
}

/** A `Project` of the files now in `root`, without `.git` and `node_modules`. */
export function readProjectFiles(root) {
  const files = listFiles(root, '').sort()
  const holds = (path) => files.includes(path) && existsSync(join(root, path))
  return { files, read: async (path) => (holds(path) ? readFileSync(join(root, path), 'utf8') : undefined) }
}

function listFiles(root, dir) {
  return readdirSync(join(root, dir), { withFileTypes: true })
    .filter(({ name }) => name !== '.git' && name !== 'node_modules')
    .flatMap((entry) => {
      const path = posix.join(dir, entry.name)
      return entry.isDirectory() ? listFiles(root, path) : [path]
    })
}
