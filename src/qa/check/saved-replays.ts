import { z } from 'zod'
import type { CheckContext, GradingContext } from '../../grading/index.js'
import { criterion } from '../models/criteria.js'
import { replay } from '../replay/format.js'

const kept = z.object({
  /** As failures and `Replaces` know it, after the check's own name. */
  name: z.string(),
  /** The criterion that it decides. Without one, it is a fault that the explorer once confirmed. */
  criterion: z.string().optional(),
  replay,
})
export type SavedReplay = z.infer<typeof kept>

const sealed = z.object({ format: z.literal(1), criteria: z.array(criterion).optional(), replays: z.array(kept) })
/** What a `qa:` check carries from one grading to the next. */
export type SavedQaState = z.infer<typeof sealed>

const fileName = 'qa.json'

export async function readSavedState(
  { runtime: host }: GradingContext,
  { given }: CheckContext,
): Promise<SavedQaState> {
  const entry = given.get(fileName)
  return entry ? sealed.parse(JSON.parse((await host.store.read(entry)).toString())) : { format: 1, replays: [] }
}

export const serialiseSavedState = (content: SavedQaState) => ({ [fileName]: JSON.stringify(content) })
