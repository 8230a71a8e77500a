import { existsSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import { pythonSourceRoots } from '../../environment/index.js'
import { findProgram, runProcess, searchPath } from '../../sandbox/index.js'
import { isWithin, realPath } from '../../support/index.js'

const printPackageFolders = 'import site; print(*site.getsitepackages(), site.getusersitepackages(), sep="\\n")'
const genericName = /^(tests?|testing|docs?|examples?|scripts?|tools?|setup\.py|conftest\.py)$/
let packageFolders: Promise<string[]> | undefined

/**
 * The releases of a Python project that the Pythons on PATH have installed, which are likely to be later than a chain's
 * start. `paths` are the project's files. The installation of the agent's own `program` is left whole.
 */
export async function findInstalledCopies(paths: string[], program = ''): Promise<string[]> {
  const modules = paths.filter((path) => path.endsWith('.py')).map((path) => path.replace(/\/__init__\.py$/, ''))
  const roots = pythonSourceRoots(paths)
  const names = modules.filter((path) => roots.includes(posix.dirname(path))).map((path) => posix.basename(path))
  if (names.length === 0) return []
  packageFolders ??= findPackageFolders()
  const installed = program && findProgram(program)
  const belongsToAgent = (folder: string) => installed && isWithin(folder, dirname(dirname(realPath(installed))))
  const folders = (await packageFolders).filter((folder) => !belongsToAgent(folder))
  const own = names.filter((name) => !genericName.test(name))
  return folders.flatMap((folder) => own.map((name) => realPath(join(folder, name)))).filter((path) => existsSync(path))
}

async function findPackageFolders(): Promise<string[]> {
  const pythons = searchPath().map((folder) => join(folder, 'python3'))
  const env = { PATH: process.env.PATH ?? '', HOME: process.env.HOME ?? '' }
  const asked = pythons
    .filter((python) => existsSync(python))
    .map((python) => runProcess({ argv: [python, '-c', printPackageFolders], cwd: '/', env, timeoutMs: 60_000 }))
  const lines = (await Promise.all(asked)).flatMap(({ stdout }) => stdout.split('\n'))
  return [...new Set(lines.filter((line) => line.startsWith('/')).map(realPath))]
}
