import { type Failure, type LeftOut, suiteOwner } from '../../store/index.js'
import { clip, count } from '../../support/index.js'
import { roundWording } from './wording.js'

const mostNamed = 30
const mostLeftOut = 10
const roomForMessages = 8000

/** `clashes` says what each side did, for the conflicts that no markers show. */
export function conflictText(conflicts: string[], clashes: Record<string, string> = {}): string {
  const isUnmarked = (path: string) => Object.hasOwn(clashes, path)
  const items = conflicts.map((path) => `- ${path}${isUnmarked(path) ? `: ${clashes[path]}` : ''}`)
  const list = [roundWording.conflicts, ...items].join('\n')
  return conflicts.some(isUnmarked) ? `${list}\n\n${roundWording.unmarkedConflicts}` : list
}

export function leftOutText(leftOut: LeftOut[]): string {
  return [
    roundWording.leftOut,
    ...leftOut.slice(0, mostLeftOut).map(({ path, reason }) => `- ${path} ${reason}`),
    ...(leftOut.length > mostLeftOut ? ['- and more'] : []),
  ].join('\n')
}

export function failureText(failures: Failure[], step: string): string {
  const describeOwner = (owner: string) => {
    if (owner === step) return `step ${owner}, this request`
    return owner === suiteOwner ? "the project's existing suite" : `step ${owner}, an earlier request`
  }
  let room = roomForMessages
  const shown = new Set<string>()
  const entries = failures.slice(0, mostNamed).map(({ test, step: owner, message }) => {
    const isRepeated = message.length > 200 && shown.has(message)
    const text = isRepeated ? 'the same as above' : clip(message, Math.min(1500, Math.max(room, 120)))
    shown.add(message)
    room -= text.length
    return `- ${clip(test, 300)} (${describeOwner(owner)})\n${text.replace(/^/gm, '    ')}`
  })
  if (failures.length > mostNamed) entries.push(`- and ${failures.length - mostNamed} more`)
  return `Verification failed, with ${count(failures.length, 'failure')}:\n\n${entries.join('\n')}`
}
