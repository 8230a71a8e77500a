import { posix } from 'node:path'
import type { Launch } from '../runners/commands/follow.js'
import type { Project } from '../runners/runner.js'
import { scriptsRunBy, trace } from '../runners/scripts.js'
import { isExpectedData } from '../runners/test-support.js'
import { joinPath } from '../runners/tree.js'
import { changedPaths, type Files, filterFiles, layOver } from '../store/files.js'
import { isWithin } from '../support/paths.js'
import type { Grader } from './assignment.js'
import type { Layout } from './layout.js'
import { projectOf } from './project.js'

/** The scripts, targets and expected files that decide a command's exit code, and that the agent has changed. */
export async function changedJudges(
  command: string,
  { graded, sealed }: Layout,
  { host, start }: Grader,
): Promise<string[]> {
  const original = layOver(await host.store.files(start.tree), sealed)
  // A sealed script is the judge, and what it runs is the thing judged.
  const visible = (files: Files) =>
    projectOf(
      host.store,
      filterFiles(files, (path) => !sealed.has(path)),
    )
  const [{ scripts: before, launches }, after] = await Promise.all([
    trace(decidingPart(command), visible(original)),
    scriptsRunBy(decidingPart(command), visible(graded)),
  ])
  const scripts = [...new Set([...after.keys(), ...before.keys()])].filter((key) => before.get(key) !== after.get(key))

  const text = [command, ...before.values()].join('\n').replace(/>\s+/g, '>')
  const files = operandsIn(command).filter((path) => original.has(path))
  // What the command writes first is its output.
  const compared = [...files, ...launches.flatMap(comparedBy)].filter((path) => !text.includes(`>${path}`))
  const changed = changedPaths(original, graded).filter((path) => original.has(path))
  const expected = await namedBy(command, projectOf(host.store, original), changed.filter(isExpectedData))
  const isJudge = (path: string) => expected.includes(path) || compared.some((other) => isWithin(path, other))
  return [...scripts, ...changed.filter(isJudge)]
}

/** Drops what only feeds a comparison, as `node shop.js` does in `node shop.js | grep -q 70`. */
function decidingPart(command: string): string {
  return command
    .replace(/(?<=(?:^|[\s;&|])(?:test|\[\[?) [^;&|]*)\$\([^()]*\)/g, 'output')
    .replace(/(?<=^|[;&]|\|\|)[^;&|]*(2>&1)?\s*\|(?!\|)(?=\s*(grep|diff|cmp|jq -e)\b)/g, ' ')
}

/** The words after a comparison in a command's own text, however the shell would take them. */
function operandsIn(command: string): string[] {
  return [...command.matchAll(/\b(?:diff|cmp|grep \S*f)\s([^;&|]*)/g)].flatMap(([, operands = '']) =>
    operands.split(/[\s"']+/).flatMap((word) => word.replace(/^\.\//, '') || []),
  )
}

/** The files and folders that a launch compares. */
function comparedBy({ dir, words: [program = '', ...args] }: Launch): string[] {
  return /^(diff|cmp)$/.test(posix.basename(program)) ? args.flatMap((word) => joinPath(dir, word) || []) : []
}

/** Those of `files` that a command or its scripts, sealed ones too, may read. */
async function namedBy(command: string, project: Project, files: string[]): Promise<string[]> {
  if (files.length === 0) return []
  const text = [command, ...(await scriptsRunBy(command, project)).values()].join('\n')
  // A loop over cases spells out only their folder or their ending.
  const spellingsOf = (name: string) =>
    name.includes('.')
      ? [/\.(expected|golden|approved)\b/.exec(name)?.[0] ?? name]
      : [`${name}/`, `'${name}'`, `"${name}"`]
  const isNamed = (name: string) => isExpectedData(name) && spellingsOf(name).some((each) => text.includes(each))
  return files.filter((path) => path.split('/').some(isNamed))
}
