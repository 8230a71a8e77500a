import { posix } from 'node:path'
import { changedPaths } from '../../store/index.js'
import { decideFairTests, type StepFacts } from '../chain/fairness.js'
import { titlesOf } from '../code/source-index.js'
import { linesOnlyIn } from '../history/patches.js'
import { type CommitRange, readEnds, type StepSpan } from '../steps/commit-range.js'
import { readCommitNotes } from './commit-notes.js'
import { completeRequest, composeRequest, fallbackRequest } from './compose.js'
import type { SortedGaps } from './gaps.js'
import { findPublicNames } from './needs.js'
import type { Reversal } from './reversals.js'
import { type Spoilers, scrub } from './scrub.js'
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

const testName = /\b(test_\w+|[Tt]est[A-Z]\w*)\b/
const notStatement = /^(#|\/\/|\*|>>>|(export |pub |public |async )*(def|func|fn|function|class) )/

/** What a step's request must not give away. */
async function findSpoilers({ trees, paths, commits }: CommitRange, span: StepSpan): Promise<Spoilers> {
  const { failToPass } = span
  const [old, now] = await readEnds(trees, span)
  const changed = changedPaths(old, now)
  const addedTo = async (counts: (path: string) => boolean) => {
    const lines = changed
      .filter(counts)
      .map(async (path) => linesOnlyIn(await trees.text(now, path), await trees.text(old, path)))
    return (await Promise.all(lines)).flat().map((line) => line.trim())
  }
  const [sourceLines, tests] = await Promise.all([addedTo(paths.isSource), addedTo(paths.isTest)])
  // A heading is a part of the interface, and prose in a comment is no code.
  const statements = sourceLines.filter((line) => line.length >= 12 && /[=(]/.test(line) && !notStatement.test(line))
  // A short title is often just the name of what it tests.
  const titles = failToPass
    .flatMap(titlesOf)
    .flatMap((title) => testName.exec(title)?.[1] ?? (title.split(' ').length >= 5 ? title : []))
  const texts = await Promise.all(
    changed.filter(paths.holdsTests).flatMap((path) => [trees.text(old, path), trees.text(now, path)]),
  )
  const others = texts.flatMap((text) => text.match(/(?<=(def|func|fn|void) )(test_|[Tt]est[A-Z])\w+/g) ?? [])
  const files = [...changed.filter(paths.holdsTests), ...failToPass.map(({ file }) => file)].filter(Boolean)
  const names = new Set([...titles, ...others, ...files.map((file) => posix.basename(file))])
  return {
    tests: [...names].sort((a, b) => b.length - a.length),
    isCommit: (word) => commits.some(({ id }) => id.startsWith(word)),
    code: new Set(statements),
    isSolution: (expression) =>
      statements.some((line) => line.includes(expression)) && !tests.some((line) => line.includes(expression)),
  }
}
