import type { CommitRange, StepSpan } from '../steps/commit-range.js'
import { applyOnStartTree } from './on-start-tree.js'

/**
 * A window is a run of consecutive spans, which becomes one chain.
 * Cuts spans into at most `chains` windows of `steps`, or into one shorter window. Where there are spans to spare, it
 * takes the windows in which most changes do not apply without the steps before them, which costs no test run.
 */
export async function chooseWindows(
  range: CommitRange,
  spans: StepSpan[],
  steps: number,
  chains: number,
): Promise<StepSpan[][]> {
  const whole = Math.min(chains, Math.floor(spans.length / steps))
  const spare = whole < chains ? 0 : spans.length - whole * steps
  let best: { score: number; windows: StepSpan[][] } | undefined
  for (let shift = 0; shift <= spare; shift++) {
    const windows: StepSpan[][] = []
    for (let end = spans.length - shift; end > 0 && windows.length < chains; end -= steps)
      windows.push(spans.slice(Math.max(0, end - steps), end))
    let score = 0
    for (const window of spare > 0 ? windows : []) {
      const start = await range.trees.of((window[0] as StepSpan).base)
      for (const span of window) if (!(await applyOnStartTree(range, start, span)).isClean) score++
    }
    if (!best || score > best.score) best = { score, windows }
  }
  return best?.windows ?? []
}
