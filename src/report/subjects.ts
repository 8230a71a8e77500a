import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { readValidated } from '../measures/index.js'
import { intentPath, journalPath } from '../run/index.js'
import { benchmarkFile, findingsFile, findingsSchema } from '../store/index.js'
import { InputError } from '../support/index.js'
import { changeDataBlocks } from './html/change.js'
import { findingsHtml } from './html/findings.js'
import { runHtml } from './html/run.js'
import { benchSuites, findingsSuites, junit, runSuites } from './junit.js'
import { findingsMarkdown } from './markdown/findings.js'
import { runMarkdown } from './markdown/run.js'
import { readEvidence } from './model/evidence.js'
import { readReportModel } from './model/report-model.js'
import { findingsText } from './text/findings.js'
import { runText } from './text/run.js'
import type { TextStyle } from './text/style.js'

export type ReportFormat = 'text' | 'md' | 'html' | 'junit'

/** Something to report on. */
export interface ReportSubject {
  kind: 'run' | 'attempt' | 'benchmark' | 'findings'
  /** What `--json` prints. */
  data: object
  /** The files that it stands on. */
  sources: string[]
  render(format: ReportFormat, style: TextStyle): Promise<string>
}

type Renderers = Record<ReportFormat, (style: TextStyle) => string | Promise<string>>

/** Reads a run, one attempt of a benchmark, a whole benchmark, or findings: whichever the folder holds. */
export async function readSubject(folder: string): Promise<ReportSubject> {
  if (existsSync(journalPath(folder)) || existsSync(intentPath(folder))) return readRunSubject(folder)
  if (existsSync(benchmarkFile(folder))) return readBenchSubject(folder)
  if (existsSync(join(folder, findingsFile))) return readFindingsSubject(folder)
  throw new InputError(
    `${folder} holds nothing to report on. Give a run's id, or the folder that \`tieoff bench\`, \`qa\` or \`audit\` wrote with --out.`,
  )
}

function rendering(renderers: Renderers): ReportSubject['render'] {
  return async (format, style) => `${(await renderers[format](style)).trimEnd()}\n`
}

function readRunSubject(folder: string): ReportSubject {
  const model = readReportModel(folder)
  return {
    kind: model.within ? 'attempt' : 'run',
    data: { ...model.summary, figures: model.figures },
    sources: [journalPath(folder), model.state.started.plan],
    render: rendering({
      text: (style) => runText(model, style),
      md: () => runMarkdown(model),
      html: async () => runHtml(model, readEvidence(model), undefined, await changeDataBlocks(model)),
      junit: () => junit(runSuites(model)),
    }),
  }
}

async function readBenchSubject(folder: string): Promise<ReportSubject> {
  const { readBench } = await import('./bench/read.js')
  const { benchMarkdown, benchText } = await import('./bench/text.js')
  const bench = readBench(folder)
  return {
    kind: 'benchmark',
    data: bench.results,
    sources: [benchmarkFile(folder)],
    render: rendering({
      text: (style) => benchText(bench.results, style),
      md: () => benchMarkdown(bench.results),
      html: async () => (await import('./bench/page.js')).benchHtml(bench),
      junit: () => junit(benchSuites(bench.attempts)),
    }),
  }
}

function readFindingsSubject(folder: string): ReportSubject {
  const path = join(folder, findingsFile)
  const document = readValidated(path, findingsSchema, 'Run the command that wrote it again.')
  return {
    kind: 'findings',
    data: document,
    sources: [path],
    render: rendering({
      text: (style) => findingsText(document, style),
      md: () => findingsMarkdown(document),
      html: () => findingsHtml(document, folder),
      junit: () => junit(findingsSuites(document)),
    }),
  }
}
