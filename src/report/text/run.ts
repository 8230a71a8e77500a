import { count, formatDuration } from '../../support/index.js'
import { activityLines, readActivities } from '../model/activity.js'
import { allFindings, type ReportModel, type StepReport } from '../model/report-model.js'
import { agentLabel, ratesText, runHeadline, sourceNames, statusWithReason } from '../model/wording.js'
import { findingLines } from './findings.js'
import { stepTable } from './step-table.js'
import type { TextStyle } from './style.js'
import { summaryText } from './summary.js'
import { wholeLines } from './wrap.js'

/** The closing summary, and after it the figures and the findings. */
export function runText(model: ReportModel, style: TextStyle): string {
  const { figures } = model
  const caught = [
    `False "done"s: ${figures.falseDones} of ${count(figures.claimedDone, 'claim')}.`,
    `Defects caught in ${formatDuration(figures.activeMs)}: ${figures.defects} (${ratesText(figures)}).`,
    ...figures.sources.map(
      ({ source, checks, defects }) =>
        `  ${sourceNames[source]}: ${checks > 0 ? `${count(checks, 'check')}, ` : ''}${count(defects, 'defect')}`,
    ),
  ]
  const verdictOf = (step: StepReport) => statusWithReason(step).replace(/^./, (first) => first.toLowerCase())
  const error = model.summary.error ? wholeLines(model.summary.error, '', style) : []
  // Nobody resumes or merges an attempt of a benchmark.
  const overview = model.within
    ? [`${agentLabel(model)}: ${runHeadline(model)}`, ...stepTable(model.steps, style, verdictOf), ...error].join('\n')
    : summaryText(model.summary, style, true)
  const blocks = [
    overview,
    activityLines(readActivities(model)).join('\n'),
    caught.join('\n'),
    findingLines(allFindings(model), style).join('\n'),
  ]
  return blocks.filter(Boolean).join('\n\n')
}
