import { relative, resolve } from 'node:path'
import { readStamp } from '../../store/index.js'
import { isWithin } from '../../support/index.js'
import type { AgentCall } from '../agent.js'

/** Emits a round's edits, and keeps track of those in the workspace that were refused. */
export function trackEdits({ workspace, seenAt = '', emit }: AgentCall) {
  const stamps = new Map<string, string | undefined>()
  let hasEdited = false
  return {
    made(file: string): void {
      const path = resolve(workspace, file)
      const isInside = isWithin(path, workspace)
      hasEdited ||= isInside
      emit({ type: 'edit', path: isInside ? relative(workspace, path) : path })
    },
    refused(file: string): void {
      const path = resolve(workspace, file)
      if (isWithin(path, workspace) && !stamps.has(path)) stamps.set(path, readStamp(seenAt + path))
    },
    /** What the agent was kept from doing. A refusal counts only if no other edit was made, by a tool or a command. */
    denied(): string | undefined {
      const [first] = stamps.keys()
      const hasChanged = [...stamps].some(([path, stamp]) => readStamp(seenAt + path) !== stamp)
      if (!first || hasEdited || hasChanged) return undefined
      return `edit ${relative(workspace, first)}`
    },
  }
}
