import { lstatSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { makeParents, removePath } from '../../support/index.js'
import { blobOf, type FileEntry, type Files, fileModeOf, isLink, modeOf } from './files.js'
import { type LooseObjects, largestObject } from './loose-objects.js'

// With more files than this, git is quicker, although it has to be started.
const mostFiles = 100
// Git has rules of its own for these, which keep a tree from becoming a repository or leaving its folder.
const specialToGit = /(^|\/)(\.git(modules)?|\.\.?|)(\/|$)/i

/** Stores files without git. Returns undefined if git must do it, or would be quicker. */
export function captureFew(objects: LooseObjects, folder: string, paths: string[]): Files | undefined {
  if (paths.length > mostFiles || paths.some((path) => specialToGit.test(path))) return undefined
  const files = new Map<string, FileEntry>()
  for (const path of paths) {
    const place = join(folder, path)
    const stats = lstatSync(place, { throwIfNoEntry: false })
    if (!stats || stats.size > largestObject || !(stats.isFile() || stats.isSymbolicLink())) return undefined
    const mode = stats.isSymbolicLink() ? '120000' : fileModeOf(stats)
    const content = stats.isFile() ? readFileSync(place) : readlinkSync(place, 'buffer')
    files.set(path, `${mode} ${objects.write('blob', content)}`)
  }
  return files
}

/** Writes files without git, replacing any link in their way. Returns false if git must do it, or would be quicker. */
export function extractFew(objects: LooseObjects, files: Files, folder: string): boolean {
  if (files.size > mostFiles || [...files.keys()].some((path) => specialToGit.test(path))) return false
  for (const [path, entry] of files) {
    const content = objects.read(blobOf(entry))
    if (!content) return false
    const place = join(folder, path)
    makeParents(folder, path)
    removePath(place)
    if (isLink(entry)) symlinkSync(content, place)
    else writeFileSync(place, content, { flag: 'wx', mode: modeOf(entry) === '100755' ? 0o777 : 0o666 })
  }
  return true
}
