import { existsSync, mkdirSync, renameSync, rmdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isRealFolder, listFolder, realPath, tryOrUndefined } from '../support/index.js'
import { isLocked } from './lock.js'

/** The folders whose entries stand alone. Two runs or two installations must never be mixed. */
const collection = /^(\.|benchmarks|images|mining|reports|projects(\/[^/]+(\/(runs|graders))?)?)$/

/** Moves a state folder that is not in use. A link takes its place, since journals, hooks and virtualenvs name the old path. */
export function moveState(from: string, to: string): void {
  // It tells the next process that the link is still owed, if this one is killed.
  const marker = `${from}.moving`
  if (isRealFolder(from) && !isInUse(from)) {
    mkdirSync(dirname(to), { recursive: true })
    writeFileSync(marker, '')
    tryOrUndefined(() => moveEntries(from, to, '.'))
    if (isRealFolder(from)) renameSync(from, join(to, `older-state-${Date.now()}`))
  }
  if (!existsSync(marker) || isRealFolder(from)) return
  if (!existsSync(from)) symlinkSync(to, from)
  rmSync(marker, { force: true })
}

function isInUse(state: string): boolean {
  const entriesOf = (folder: string) => listFolder(folder).map((name) => join(folder, name))
  const ofProjects = entriesOf(join(state, 'projects')).flatMap((path) => [join(path, 'runs'), join(path, 'graders')])
  return [...ofProjects, join(state, 'benchmarks'), join(state, 'mining')].flatMap(entriesOf).some(isLocked)
}

/** Renames and never overwrites. It throws at the end if anything had to stay. */
function moveEntries(from: string, to: string, inner: string): void {
  const [source, target] = [join(from, inner), join(to, inner)]
  if (!existsSync(target)) renameSync(source, target)
  // The two are one folder if another process has finished the move meanwhile.
  else if (collection.test(inner) && realPath(source) !== realPath(target)) {
    for (const name of listFolder(source)) tryOrUndefined(() => moveEntries(from, to, join(inner, name)))
    rmdirSync(source)
  }
}
