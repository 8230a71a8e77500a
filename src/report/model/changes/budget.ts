import type { FileDiff } from './change.js'

/**
 * Cuts files' hunks to `room` characters in all, and gives what is left of it. Small files are served first, so that one
 * large file cannot crowd the work out. `commandFor` names what shows the rest.
 */
export function fitFiles(files: FileDiff[], room: number, commandFor: (file: FileDiff) => string): number {
  let left = room
  for (const [served, file] of files.toSorted((a, b) => a.hunks.length - b.hunks.length).entries()) {
    const share = Math.floor(left / (files.length - served))
    if (file.hunks.length > share) {
      file.hunks = cutHunks(file.hunks, share)
      file.restShownBy = commandFor(file)
    }
    left -= file.hunks.length
  }
  return left
}

/** Ends with a whole line, unless that would leave most of the room unused. */
function cutHunks(hunks: string, room: number): string {
  const end = hunks.lastIndexOf('\n', room)
  return room - end > 2000 ? `${hunks.slice(0, room - 1)}…` : hunks.slice(0, Math.max(end, 0))
}
