import { rule, type StepFacts } from '../chain/fairness.js'
import type { CommitRange, StepSpan } from '../steps/commit-range.js'
import { saidIn } from './commit-notes.js'
import { compose, mend, undescribed } from './compose.js'
import { publicNamesOf } from './find-needs.js'
import type { Sorted } from './gaps.js'
import type { Reversal } from './reversals.js'
import { scrub } from './scrub.js'
import { secretsOf } from './spoilers.js'
import { written } from './writer.js'

/** Drafts a step's request, and mends it until it is fair to the tests that are kept. */
export async function requestFor(
  stretch: CommitRange,
  span: StepSpan,
  gaps: Sorted,
  reversals: Reversal[],
  facts: StepFacts,
) {
  const asked = [span.end, ...gaps.needed.toReversed()]
  const [said, secrets, names] = await Promise.all([
    saidIn(stretch, asked, gaps.entangled),
    secretsOf(stretch, span),
    publicNamesOf(stretch, asked, facts.needs),
  ])
  const made = (draft: string, unstated: Reversal[]) => {
    const ruling = rule({ ...facts, requests: `${facts.requests}\n${draft}` })
    const lines = unstated.map(({ line }) => secrets.tests.reduce((text, name) => text.replaceAll(name, '…'), line))
    const mended = [...ruling.untold.map(({ line }) => line), ...lines]
    return { request: mend(draft, ruling.untold, lines), mended, size: said.size, ruling }
  }
  const composed = made(compose(said, names, secrets), reversals)
  const { writer } = stretch.dig.options
  if (!writer) return composed
  const draft = scrub(await written(stretch, writer, span, composed.request), secrets) || undescribed
  const isStated = ({ words }: Reversal) => words.length > 0 && words.every((word) => draft.includes(word))
  return made(
    draft,
    reversals.filter((reversal) => !isStated(reversal)),
  )
}
