import { decideFairTests, type StepFacts } from '../chain/fairness.js'
import type { CommitRange, StepSpan } from '../steps/commit-range.js'
import { readCommitNotes } from './commit-notes.js'
import { completeRequest, composeRequest, fallbackRequest } from './compose.js'
import { findPublicNames } from './find-needs.js'
import type { SortedGaps } from './gaps.js'
import type { Reversal } from './reversals.js'
import { scrub } from './scrub.js'
import { findSpoilers } from './spoilers.js'
import { askWriter } from './writer.js'

/** Drafts a step's request, and adds what it must say for the step's tests to be fair. */
export async function draftRequest(
  range: CommitRange,
  span: StepSpan,
  gaps: SortedGaps,
  reversals: Reversal[],
  facts: StepFacts,
) {
  const asked = [span.end, ...gaps.needed.toReversed()]
  const [notes, spoilers, names] = await Promise.all([
    readCommitNotes(range, asked, gaps.entangled),
    findSpoilers(range, span),
    findPublicNames(range, asked, facts.needs),
  ])
  const complete = (draft: string, unstated: Reversal[]) => {
    const decision = decideFairTests({ ...facts, requests: `${facts.requests}\n${draft}` })
    const lines = unstated.map(({ line }) => spoilers.tests.reduce((text, name) => text.replaceAll(name, '…'), line))
    const addedLines = [...decision.untold.map(({ line }) => line), ...lines]
    const request = completeRequest(draft, decision.untold, lines)
    return { request, addedLines, commitCount: notes.commitCount, decision }
  }
  const composed = complete(composeRequest(notes, names, spoilers), reversals)
  const { writer } = range.options
  if (!writer) return composed
  const draft = scrub(await askWriter(range, writer, span, composed.request), spoilers) || fallbackRequest
  const isStated = ({ words }: Reversal) => words.length > 0 && words.every((word) => draft.includes(word))
  const unstated = reversals.filter((reversal) => !isStated(reversal))
  return complete(draft, unstated)
}
