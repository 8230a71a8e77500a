import { chmodSync, existsSync, lstatSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, join, relative } from 'node:path'
import ignore from 'ignore'
import { copyTree } from '../../../environment/index.js'
import { decodeText, isWithin, parentsOf } from '../../../support/index.js'

const ignoreFile = '.harborignore'

/** Copies some of a task's folders into one, each over the last, and makes `script` in it ready to run. */
export function copyFolders(folders: string[], to: string, script: string, { ignoring = true } = {}): string {
  for (const folder of folders)
    copyTree(folder, to, { within: folder, isLeftOut: ignoring ? (path) => isIgnored(folder, path) : undefined })
  chmodSync(to, 0o755)
  const path = join(to, script)
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return to
  const bytes = readFileSync(path)
  // A shell cannot run a script as Windows saves it. One with a clean first line may hold such bytes on purpose.
  if (/^(\xef\xbb\xbf|[^\n]*\r\n)/.test(bytes.toString('latin1', 0, 1000)))
    writeFileSync(path, decodeText(bytes).replaceAll('\r\n', '\n'))
  chmodSync(path, 0o755)
  return to
}

function isIgnored(top: string, path: string): boolean {
  const slash = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? '/' : ''
  let ignored = basename(path) === ignoreFile
  for (const folder of parentsOf(path).filter((each) => isWithin(each, top) && existsSync(join(each, ignoreFile)))) {
    const rules = ignore({ ignorecase: false }).add(decodeText(readFileSync(join(folder, ignoreFile))))
    const result = rules.test(relative(folder, path) + slash)
    ignored = result.ignored || (ignored && !result.unignored)
  }
  return ignored
}
