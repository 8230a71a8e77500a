import { type GradingContext, withOtherTree } from '../../grading/index.js'
import type { TreeId } from '../../store/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import type { QaApp } from '../app.js'
import { withQaSession } from '../browser/session.js'
import { numbered, readable, stepsInWords } from '../output/report.js'
import { assertionWords } from '../replay/describe.js'
import type { QaReplay } from '../replay/format.js'
import { play, type ReplayOutcome } from '../replay/play.js'
import { serveApp } from './served-app.js'

export async function playAll(
  { runtime: host }: GradingContext,
  app: QaApp,
  replays: QaReplay[],
): Promise<ReplayOutcome[]> {
  if (replays.length === 0) return []
  return withQaSession(app, [], host.signal, async (lab) => {
    const played: ReplayOutcome[] = []
    for (const replay of replays) played.push(await play(lab, replay))
    return played
  })
}

/** How replays fare on the tree that a step starts from. Where the app does not run there, all diverge. */
export async function playOnBase(grader: GradingContext, stage: PreparedTree, base: TreeId, replays: QaReplay[]) {
  if (replays.length === 0) return new Map<QaReplay, ReplayOutcome['outcome']>()
  grader.runtime.onActivity('qa: trying the tree that the step started from')
  const played = await withOtherTree(grader, stage, base, async (_, other) => {
    const served = other.buildFailure ? undefined : await serveApp(grader, other)
    return served && !served.failure() ? playAll(grader, served.app, replays) : []
  })
  return new Map(replays.map((replay, index) => [replay, played[index]?.outcome ?? 'diverged']))
}

/** What the agent is told of a replay that did not pass. */
export function feedbackOn(
  replay: QaReplay,
  played: ReplayOutcome,
  expected = assertionWords(replay.assertion),
): string | undefined {
  if (played.outcome === 'fixed') return undefined
  const actual = played.outcome === 'reproduced' ? played.actual : `At step ${played.step}: ${played.reason}`
  return readable(`expected: ${expected}\nactual: ${actual}\nin a browser:\n${numbered(stepsInWords(replay))}`)
}
