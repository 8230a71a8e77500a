import { scriptsRunBy } from '../runners/scripts.js'
import { type Files, filterFiles, layOver } from '../store/files.js'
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
  const [before, after] = await Promise.all(
    [original, graded].map((files) => scriptsRunBy(decidingPart(command), visible(files))),
  )
  const scripts = [...new Set([...(after?.keys() ?? []), ...(before?.keys() ?? [])])].filter(
    (key) => before?.get(key) !== after?.get(key),
  )
  return [
    ...scripts,
    ...expectedFiles(command).filter((path) => original.has(path) && original.get(path) !== graded.get(path)),
  ]
}

/** Drops what only feeds a comparison, as `node shop.js` does in `node shop.js | grep -q 70`. */
function decidingPart(command: string): string {
  return command
    .replace(/(?<=(?:^|[\s;&|])(?:test|\[\[?) [^;&|]*)\$\([^()]*\)/g, 'output')
    .replace(/(?<=^|[;&]|\|\|)[^;&|]*(2>&1)?\s*\|(?!\|)(?=\s*(grep|diff|cmp|jq -e)\b)/g, ' ')
}

/** The files that a command compares its output with. */
function expectedFiles(command: string): string[] {
  return [...command.matchAll(/\b(?:diff|cmp|grep \S*f)\s([^;&|]*)/g)].flatMap(([, operands = '']) => {
    const words = operands.split(/[\s"']+/).map((word) => word.replace(/^\.\//, ''))
    const written = (word: string) => command.replace(/>\s+/g, '>').includes(`>${word}`)
    return words.filter((word) => word !== '' && !written(word))
  })
}
