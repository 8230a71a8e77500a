import { z } from 'zod'
import type { CaseOutcome, CheckContext } from '../../grading/index.js'
import type { QaApp } from '../app.js'
import { withQaSession } from '../browser/session.js'
import { criterionSchema } from '../models/criteria.js'
import { numbered, readable, stepsInWords } from '../output/report.js'
import { assertionWords } from '../replay/describe.js'
import { type QaReplay, replaySchema } from '../replay/format.js'
import { play, type ReplayOutcome } from '../replay/play.js'
import { serveApp } from './served-app.js'

const savedReplay = z.object({
  /** As failures and `Replaces` know it, after the check's own name. */
  name: z.string(),
  /** The criterion that it decides. Without one, it is a fault that the explorer once confirmed. */
  criterion: z.string().optional(),
  replay: replaySchema,
})
export type SavedReplay = z.infer<typeof savedReplay>

const savedState = z.object({
  format: z.literal(1),
  criteria: z.array(criterionSchema).optional(),
  replays: z.array(savedReplay),
})
/** What a `qa:` check carries from one grading to the next. */
type SavedQaState = z.infer<typeof savedState>

const fileName = 'qa.json'

export async function readSavedState({ runtime, savedFiles }: CheckContext): Promise<SavedQaState> {
  const entry = savedFiles.get(fileName)
  return entry ? savedState.parse(JSON.parse((await runtime.store.read(entry)).toString())) : { format: 1, replays: [] }
}

export const serialiseSavedState = (content: SavedQaState) => ({ [fileName]: JSON.stringify(content) })

/** Plays each item's replay in turn, and adds how that went. */
export async function playAll<T extends { replay: QaReplay }>({ runtime }: CheckContext, app: QaApp, items: T[]) {
  if (items.length === 0) return []
  return withQaSession(app, [], runtime.signal, async (session) => {
    const replayed: (T & { played: ReplayOutcome })[] = []
    for (const item of items) replayed.push({ ...item, played: await play(session, item.replay) })
    return replayed
  })
}

/** How replays fare on the tree that a step starts from. It is empty if the app does not run there. */
export async function playOnBase(context: CheckContext, replays: QaReplay[]) {
  if (replays.length === 0) return new Map<QaReplay, ReplayOutcome['outcome']>()
  context.runtime.onActivity('qa: trying the tree that the step started from')
  const items = replays.map((replay) => ({ replay }))
  const replayed = await context.withOtherTree(context.base, async (tree) => {
    const served = tree.buildFailure ? undefined : await serveApp({ ...context, tree })
    return served && !served.failure() ? playAll(context, served.app, items) : []
  })
  return new Map(replayed.map(({ replay, played }) => [replay, played.outcome]))
}

/** A replay as a case of its check. Its failure is what the agent is told. */
export function replayCase(
  checkName: string,
  { name, replay }: { name: string; replay: QaReplay },
  played: ReplayOutcome,
  expected = assertionWords(replay.assertion),
): CaseOutcome {
  const caseName = `${checkName} > ${name}`
  if (played.outcome === 'fixed') return { name: caseName }
  const actual = played.outcome === 'reproduced' ? played.actual : `At step ${played.step}: ${played.reason}`
  const failure = `expected: ${expected}\nactual: ${actual}\nin a browser:\n${numbered(stepsInWords(replay))}`
  return { name: caseName, failure: readable(failure) }
}
