import { existsSync } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'
import { foldersUpToRepoRoot } from '../common/exec.js'
import { parsePackageJson, stringEntries } from '../files/package-json.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext, SuiteRun } from '../runner.js'

export function findInstalledPackage(name: string, context: ExecContext): string | undefined {
  return foldersUpToRepoRoot(context)
    .map((folder) => join(folder, 'node_modules', name))
    .find((folder) => existsSync(join(folder, 'package.json')))
}

/** The command that starts a runner: the project's own copy, else the one on PATH. */
export async function findRunnerCommand(
  name: string,
  nodeOptions: string[],
  context: ExecContext,
): Promise<string[] | undefined> {
  // Any dependency can claim a name in `.bin`, so the package is asked first.
  const folder = findInstalledPackage(name, context)
  const bin = folder && parsePackageJson(await readRegularFile(join(folder, 'package.json')))?.bin
  const script = typeof bin === 'string' ? bin : stringEntries(bin).get(name)
  if (folder && script) return ['node', ...nodeOptions, join(folder, script)]
  const program = (context.env.PATH ?? '')
    .split(delimiter)
    .filter(isAbsolute)
    .map((dir) => join(dir, name))
    .find(existsSync)
  return program ? [...(nodeOptions.length > 0 ? ['node', ...nodeOptions] : []), program] : undefined
}

export function notInstalled(name: string): SuiteRun {
  const message =
    name === 'node'
      ? 'Node.js is not installed. Install it, so that `node` is on PATH.'
      : `${name} is not installed. List it in package.json's devDependencies, and put \`setup: npm ci\` (or your package manager's install command) in the plan.`
  return { kind: 'missing', message }
}
