import { createHash } from 'node:crypto'
import { existsSync, lstatSync, mkdirSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { visitFolder } from '../../../store/index.js'
import { InputError, removePath } from '../../../support/index.js'
import type { TaskFiles } from './tests-folder.js'

/** Holds a hash of the rest of a task, which shows that tieoff wrote it and that nobody has changed it. */
export const markerName = '.tieoff-export'

/** These outrank the rules of any repository that the task is put in. */
const guards: TaskFiles = [
  ['.gitignore', '!*\n'],
  ['.gitattributes', '* -text -filter -ident -working-tree-encoding\n'],
]

/** Refuses a path that holds anything but an earlier export, as it was written. */
export function ensureFree(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })) return
  const marker = join(path, markerName)
  if (!existsSync(marker) || !lstatSync(path).isDirectory())
    throw new InputError(`${path} exists, and tieoff did not write it. Move it, or give another --out.`)
  if (readFileSync(marker, 'utf8') !== hashFolder(path))
    throw new InputError(`${path} has been changed since it was exported. Remove it, or give another --out.`)
}

/** Writes a task whole or not at all. */
export function writeTask(path: string, contents: TaskFiles): void {
  mkdirSync(dirname(path), { recursive: true })
  const temporary = mkdtempSync(join(dirname(path), '.exporting-'))
  const draft = join(temporary, 'new')
  try {
    for (const [name, content] of [...contents, ...guards]) {
      mkdirSync(dirname(join(draft, name)), { recursive: true })
      writeFileSync(join(draft, name), content, { mode: name.endsWith('.sh') ? 0o755 : 0o644 })
    }
    writeFileSync(join(draft, markerName), hashFolder(draft))
    ensureFree(path)
    if (existsSync(path)) renameSync(path, join(temporary, 'old'))
    renameSync(draft, path)
  } finally {
    removePath(temporary)
  }
}

function hashFolder(folder: string): string {
  const sha = (content: string | Buffer) => createHash('sha256').update(content).digest('hex')
  const lines: string[] = []
  visitFolder(folder, (path, stats) => {
    if (path !== markerName) lines.push(`${path} ${stats.isFile() ? sha(readFileSync(join(folder, path))) : ''}`)
    return true
  })
  return `${sha(lines.sort().join('\n'))}\n`
}
