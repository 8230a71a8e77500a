import { z } from 'zod'
import type { CheckContext } from '../../grading/index.js'
import { criterion } from '../models/criteria.js'
import { replay } from '../replay/format.js'

const savedReplay = z.object({
  /** As failures and `Replaces` know it, after the check's own name. */
  name: z.string(),
  /** The criterion that it decides. Without one, it is a fault that the explorer once confirmed. */
  criterion: z.string().optional(),
  replay,
})
export type SavedReplay = z.infer<typeof savedReplay>

const savedState = z.object({
  format: z.literal(1),
  criteria: z.array(criterion).optional(),
  replays: z.array(savedReplay),
})
/** What a `qa:` check carries from one grading to the next. */
export type SavedQaState = z.infer<typeof savedState>

const fileName = 'qa.json'

export async function readSavedState({ runtime, savedFiles }: CheckContext): Promise<SavedQaState> {
  const entry = savedFiles.get(fileName)
  return entry ? savedState.parse(JSON.parse((await runtime.store.read(entry)).toString())) : { format: 1, replays: [] }
}

export const serialiseSavedState = (content: SavedQaState) => ({ [fileName]: JSON.stringify(content) })
