import { mkdirSync, readFileSync } from 'node:fs'
import { allowedForSetup, outputOf, prepareOpenSpec } from '../../sandbox/index.js'
import { assetPath, CannotRunError, clipMiddle, formatDuration, listFolder, plainText } from '../../support/index.js'
import { type Runtime, runToCompletion } from '../runtime.js'
import { buildVariables, type TreeFolders } from '../variables.js'
import { withholdLogins } from './copies.js'

const limitMs = 3_600_000

const outage = new RegExp(
  [
    'ECONNREFUSED|ECONNRESET|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ENOSPC|E50[0234]|E429',
    'connection (refused|reset|timed out)|network is unreachable|could not resolve host|name resolution|no such host',
    'NewConnectionError|ReadTimeoutError|too many 50\\d error|no space left on device',
    '50[234] (bad gateway|service unavailable|gateway time)|429 too many requests',
  ].join('|'),
  'i',
)

export interface InstallFailure {
  message: string
  /** Whether it reads like trouble with a registry or the machine, and not with the tree. */
  isOutage: boolean
}

/** `setup` failed, so nothing can run on this tree. Whose fault that is depends on the tree. */
export class SetupFailed extends CannotRunError {
  constructor(readonly failure: InstallFailure) {
    super(`The plan's setup failed: ${failure.message}`)
  }
}

/** Runs the plan's `setup` in a tree that holds no sealed file. `caches` keeps what it downloads. */
export async function install(host: Runtime, place: TreeFolders, caches: string, read: string[] = []) {
  try {
    return await runSetup(host, place, caches, read)
  } finally {
    withholdLogins(host.setupConfig, place.folder, host.sandboxPolicy.allow)
  }
}

async function runSetup(host: Runtime, place: TreeFolders, caches: string, read: string[]) {
  const { setup, python } = host.setupConfig
  const bounds = { ...host.sandboxPolicy, allow: allowedForSetup(host.sandboxPolicy.allow) }
  mkdirSync(place.virtualenv, { recursive: true })
  const run = (argv: string[], cwd: string) => {
    const view = prepareOpenSpec(bounds, {
      write: [place.folder, place.virtualenv],
      read,
      home: { store: caches, keep: true },
    })
    // Checks write no bytecode, so what uv leaves uncompiled would be compiled again in every run.
    const env = { UV_COMPILE_BYTECODE: '1', ...buildVariables({ ...host, sandboxPolicy: bounds }, place, false) }
    return runToCompletion(host, { argv, cwd, env, timeoutMs: limitMs }, view)
  }
  if (python?.installs && listFolder(place.virtualenv).length === 0) {
    // Where this fails, as it does with no Python, `setup` still runs, and says what it lacks.
    const script = readFileSync(assetPath('python-environment.py'), 'utf8')
    await run(['python3', '-E', '-c', `import sys; sys.path.pop(0)\n${script}`, place.virtualenv], place.folder)
  }
  if (!setup) return undefined
  host.onActivity(`setup: ${setup}`)
  const exit = await run(['/bin/sh', '-c', setup], place.folder)
  if (exit.code === 0) return undefined
  const output = plainText(outputOf(exit)).replaceAll(`${place.folder}/`, '')
  const ending = exit.ended ? `did not finish within ${formatDuration(limitMs)}` : `exited with ${exit.code}`
  const failure: InstallFailure = {
    // npm gives the cause first, and pip last.
    message: `\`${setup}\` ${ending}\n${clipMiddle(output, 2000)}`.trim(),
    isOutage: outage.test(output),
  }
  return failure
}
