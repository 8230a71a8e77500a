import type { Grader } from '../../grading/assignment.js'
import { onOtherTree } from '../../grading/other-tree.js'
import type { Stage } from '../../grading/stage.js'
import type { TreeId } from '../../store/store.js'
import type { App } from '../app.js'
import { withLab } from '../browser/lab.js'
import { numbered, readable, stepsInWords } from '../output/report.js'
import type { Replay } from '../replay/format.js'
import { type Played, play } from '../replay/play.js'
import { assertionWords } from '../replay/words.js'
import { serveApp } from './served-app.js'

export async function playAll({ host }: Grader, app: App, replays: Replay[]): Promise<Played[]> {
  if (replays.length === 0) return []
  return withLab(app, [], host.signal, async (lab) => {
    const played: Played[] = []
    for (const replay of replays) played.push(await play(lab, replay))
    return played
  })
}

/** How replays fare on the tree that a step starts from. Where the app does not run there, all diverge. */
export async function playOnBase(grader: Grader, stage: Stage, base: TreeId, replays: Replay[]) {
  if (replays.length === 0) return new Map<Replay, Played['outcome']>()
  grader.host.doing('qa: trying the tree that the step started from')
  const played = await onOtherTree(grader, stage, base, async (_, other) => {
    const served = other.buildFailure ? undefined : await serveApp(grader, other)
    return served && !served.failure() ? playAll(grader, served.app, replays) : []
  })
  return new Map(replays.map((replay, index) => [replay, played[index]?.outcome ?? 'diverged']))
}

/** What the agent is told of a replay that did not pass. */
export function feedbackOn(
  replay: Replay,
  played: Played,
  expected = assertionWords(replay.assertion),
): string | undefined {
  if (played.outcome === 'fixed') return undefined
  const actual = played.outcome === 'reproduced' ? played.actual : `At step ${played.step}: ${played.reason}`
  return readable(`expected: ${expected}\nactual: ${actual}\nin a browser:\n${numbered(stepsInWords(replay))}`)
}
