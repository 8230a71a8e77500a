import { mkdirSync, readFileSync } from 'node:fs'
import {
  allowedForSetup,
  explainReadOnly,
  outputOf,
  prepareOpenSpec,
  withholdWrittenLogins,
} from '../../sandbox/index.js'
import { assetPath, CannotRunError, clipMiddle, formatDuration, listFolder, plainText } from '../../support/index.js'
import { type Runtime, runToCompletion } from '../runtime.js'
import { buildVariables, type TreeFolders } from '../variables.js'
import { withholdLogins } from './copies.js'
import { copySiblings, siblingFolders } from './copy-siblings.js'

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
  /** Whether it reads like a problem with a registry or the machine, and not with the tree. */
  isOutage: boolean
}

/** `setup` failed, so nothing can run on this tree. Whose fault that is depends on the tree. */
export class SetupFailed extends CannotRunError {
  constructor(readonly failure: InstallFailure) {
    super(`The plan's setup failed: ${failure.message}`)
  }
}

export interface SetupStores {
  store: string
  under?: string
  toolchains?: string
}

/** Runs the plan's `setup` in a tree that holds no sealed file. `stores` keep what it writes in the home folder. */
export async function install(runtime: Runtime, folders: TreeFolders, stores: SetupStores, read: string[] = []) {
  copySiblings(runtime.setupConfig, folders.folder)
  try {
    return await runSetup(runtime, folders, stores, read)
  } finally {
    withholdLogins(runtime.setupConfig, folders.folder, runtime.sandboxPolicy.allow)
  }
}

async function runSetup(runtime: Runtime, folders: TreeFolders, stores: SetupStores, read: string[]) {
  const { root, setup, python } = runtime.setupConfig
  const sandboxPolicy = { ...runtime.sandboxPolicy, allow: allowedForSetup(runtime.sandboxPolicy.allow) }
  mkdirSync(folders.virtualenv, { recursive: true })
  const run = (argv: string[], cwd: string) => {
    const write = [folders.folder, folders.virtualenv, ...siblingFolders(runtime.setupConfig, folders.folder)]
    const spec = prepareOpenSpec(sandboxPolicy, { write, read, home: { ...stores, keep: true } })
    // Checks write no bytecode, so what uv leaves uncompiled would be compiled again in every run.
    const env = { UV_COMPILE_BYTECODE: '1', ...buildVariables({ ...runtime, sandboxPolicy }, folders, false) }
    return runToCompletion(runtime, { argv, cwd, env, timeoutMs: limitMs }, spec).finally(() =>
      withholdWrittenLogins(spec.mounts, runtime.sandboxPolicy.allow),
    )
  }
  if (python?.installs && listFolder(folders.virtualenv).length === 0) {
    // Where this fails, as it does with no Python, `setup` still runs, and says what it lacks.
    const script = readFileSync(assetPath('python-environment.py'), 'utf8')
    await run(
      ['python3', '-E', '-c', `import sys; sys.path.pop(0)\n${script}`, folders.virtualenv, root],
      folders.folder,
    )
  }
  if (!setup) return undefined
  runtime.onActivity(`setup: ${setup}`)
  const exit = await run(['/bin/sh', '-c', setup], folders.folder)
  if (exit.code === 0) return undefined
  const output = plainText(outputOf(exit)).replaceAll(`${folders.folder}/`, '')
  const ending = exit.ended ? `did not finish within ${formatDuration(limitMs)}` : `exited with ${exit.code}`
  // npm gives the cause first, and pip last.
  const message =
    `\`${setup}\` ${ending}\n${clipMiddle(output, 2000)}\n${explainReadOnly(output, 'setup') ?? ''}`.trim()
  return { message, isOutage: outage.test(output) } satisfies InstallFailure
}
