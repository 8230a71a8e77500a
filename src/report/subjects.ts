import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { intentIn, journalIn } from '../engine/runs.js'
import { readStored } from '../measures/stored.js'
import { benchmarkIn } from '../store/benchmark.js'
import { findings, findingsFile } from '../store/findings.js'
import { InputError } from '../support/errors.js'
import { findingsText } from './findings.js'
import { findingsHtml } from './html/findings.js'
import { runHtml } from './html/run.js'
import { junit } from './junit.js'
import { benchSuites, findingsSuites, runSuites } from './junit-cases.js'
import { findingsMarkdown } from './markdown/findings.js'
import { runMarkdown } from './markdown/run.js'
import { runText } from './run-text.js'
import { evidenceOf } from './story/evidence.js'
import { readStory } from './story/story.js'
import type { Style } from './style.js'

export type Format = 'text' | 'md' | 'html' | 'junit'

/** Something to report on. */
export interface Subject {
  kind: 'run' | 'attempt' | 'benchmark' | 'findings'
  /** What `--json` prints. */
  data: object
  /** The files that it stands on. */
  sources: string[]
  render(format: Format, style: Style): Promise<string>
}

type Renderers = Record<Format, (style: Style) => string | Promise<string>>

/** Reads a run, one attempt of a benchmark, a whole benchmark, or findings: whichever the folder holds. */
export async function subjectIn(folder: string): Promise<Subject> {
  if (existsSync(journalIn(folder)) || existsSync(intentIn(folder))) return runIn(folder)
  if (existsSync(benchmarkIn(folder))) return benchIn(folder)
  if (existsSync(join(folder, findingsFile))) return findingsIn(folder)
  throw new InputError(
    `${folder} holds nothing to report on. Give a run's id, or the folder that \`tieoff bench\`, \`qa\` or \`audit\` wrote with --out.`,
  )
}

function rendering(renderers: Renderers): Subject['render'] {
  return async (format, style) => `${(await renderers[format](style)).trimEnd()}\n`
}

function runIn(folder: string): Subject {
  const story = readStory(folder)
  return {
    kind: story.within ? 'attempt' : 'run',
    data: { ...story.summary, figures: story.figures },
    sources: [journalIn(folder), story.state.started.plan],
    render: rendering({
      text: (style) => runText(story, style),
      md: () => runMarkdown(story),
      html: async () => runHtml(story, await evidenceOf(story)),
      junit: () => junit(runSuites(story)),
    }),
  }
}

async function benchIn(folder: string): Promise<Subject> {
  const [{ readBench }, { benchMarkdown, benchText }] = await Promise.all([
    import('./bench/read.js'),
    import('./bench/text.js'),
  ])
  const bench = readBench(folder)
  return {
    kind: 'benchmark',
    data: bench.results,
    sources: [benchmarkIn(folder)],
    render: rendering({
      text: (style) => benchText(bench.results, style),
      md: () => benchMarkdown(bench.results),
      html: async () => (await import('./bench/page.js')).benchHtml(bench),
      junit: () => junit(benchSuites(bench.attempts)),
    }),
  }
}

function findingsIn(folder: string): Subject {
  const path = join(folder, findingsFile)
  const document = readStored(path, findings, 'Run the command that wrote it again.')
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
