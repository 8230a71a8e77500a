import { type SuitePart, traceCommand } from '../../runners/index.js'
import { type Failure, type StartResults, suiteOwner } from '../../store/index.js'
import { formatDuration } from '../../support/index.js'
import { type PreparedTree, viewTree } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'

/** What the test command runs beside the runner, such as `eslint .` in `eslint . && jest`, unless `always` runs it too. */
export async function partsOfTestCommand({
  suites,
  chain,
  runtime: host,
  start,
}: GradingContext): Promise<SuitePart[]> {
  const parts = suites.flatMap(({ required, parts = [] }) => (required ? parts : []))
  if (parts.length === 0) return []
  const project = viewTree(host.store, await host.store.files(start.tree))
  const startedBy = async (command: string) =>
    (await traceCommand(command, project)).launches.map(({ dir, words }) => JSON.stringify([dir, words]))
  const covered = new Set((await Promise.all(chain.settings.always.map(startedBy))).flat())
  const started = await Promise.all(parts.map(({ command }) => startedBy(command)))
  return parts.filter((_, at) => !covered.has(started[at]?.[0] ?? ''))
}

export async function runParts(stage: PreparedTree, parts: SuitePart[]): Promise<Failure[]> {
  if (parts.length === 0) return []
  return stage.use(async (site) => {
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
export function requiredParts({ suites }: GradingContext, { parts = [] }: StartResults): SuitePart[] {
  return suites
    .flatMap((suite) => (suite.required ? (suite.parts ?? []) : []))
    .filter(({ command }) => parts.includes(command))
}
