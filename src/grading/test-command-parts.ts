import type { SuitePart } from '../runners/runner.js'
import { trace } from '../runners/scripts.js'
import { type Failure, type Survey, suiteOwner } from '../store/verdict.js'
import { formatDuration } from '../support/duration.js'
import type { Grader } from './assignment.js'
import { projectOf } from './project.js'
import type { Stage } from './stage.js'

/** What the test command runs beside the runner, such as `eslint .` in `eslint . && jest`, unless `always` runs it too. */
export async function partsOfTestCommand({ suites, chain, host, start }: Grader): Promise<SuitePart[]> {
  const parts = suites.flatMap(({ required, parts = [] }) => (required ? parts : []))
  if (parts.length === 0) return []
  const project = projectOf(host.store, await host.store.files(start.tree))
  const startedBy = async (command: string) =>
    (await trace(command, project)).launches.map(({ dir, words }) => JSON.stringify([dir, words]))
  const covered = new Set((await Promise.all(chain.settings.always.map(startedBy))).flat())
  const started = await Promise.all(parts.map(({ command }) => startedBy(command)))
  return parts.filter((_, at) => !covered.has(started[at]?.[0] ?? ''))
}

export async function runParts(stage: Stage, parts: SuitePart[]): Promise<Failure[]> {
  if (parts.length === 0) return []
  return stage.enter(async (site) => {
    const failures: Failure[] = []
    for (const part of parts) {
      const run = await part.run(site)
      const message =
        run.kind === 'ran' ? run.report.problems[0]?.message : `did not finish within ${formatDuration(stage.limitMs)}`
      if (message !== undefined) failures.push({ test: part.command, step: suiteOwner, message })
    }
    return failures
  })
}

/** Those that passed at the start. The others were red already, and are not required. */
export function requiredParts({ suites }: Grader, { parts = [] }: Survey): SuitePart[] {
  return suites
    .flatMap((suite) => (suite.required ? (suite.parts ?? []) : []))
    .filter(({ command }) => parts.includes(command))
}
