import { formatDuration } from '../support/duration.js'
import { count } from '../support/text.js'
import { findingLines } from './findings.js'
import { stepTable } from './step-table.js'
import { findingsOf, type Story } from './story/story.js'
import { agentOf, headlineOf, ratesOf, sourceNames } from './story/words.js'
import type { Style } from './style.js'
import { summaryText } from './summary-text.js'

/** The closing summary, and after it what would not fit that one screen. */
export function runText(story: Story, style: Style): string {
  const { figures } = story
  const caught = [
    `False "done"s: ${figures.falseDones} of ${count(figures.claimedDone, 'claim')}.`,
    `Defects caught in ${formatDuration(figures.activeMs)}: ${figures.defects} (${ratesOf(figures)}).`,
    ...figures.sources.map(
      ({ source, checks, defects }) =>
        `  ${sourceNames[source]}: ${checks > 0 ? `${count(checks, 'check')}, ` : ''}${count(defects, 'defect')}`,
    ),
  ]
  // Nobody resumes or merges an attempt of a benchmark.
  const standing = story.within
    ? [`${agentOf(story)}: ${headlineOf(story)}`, ...stepTable(story.steps, style)].join('\n')
    : summaryText(story.summary, style)
  const blocks = [standing, caught.join('\n'), findingLines(findingsOf(story), style).join('\n')]
  return blocks.filter(Boolean).join('\n\n')
}
