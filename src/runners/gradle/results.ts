import { posix } from 'node:path'
import { z } from 'zod'
import { readJson, realPath } from '../../support/index.js'
import { type Report, testId, unreadable, withoutStackTrace } from '../../test-results/index.js'
import { isUnder } from '../files/paths.js'
import { type JavaSource, sourceOf } from '../maven/surefire-reports.js'

const outcomes = { SUCCESS: 'passed', FAILURE: 'failed', SKIPPED: 'skipped' } as const
const written = z.object({
  module: z.string(),
  tests: z.array(
    z.object({
      className: z.string(),
      name: z.string(),
      result: z.enum(['SUCCESS', 'FAILURE', 'SKIPPED']),
      message: z.string(),
    }),
  ),
})

/** What Gradle calls a class's own setup and teardown when they fail. */
const wholeClass = /^(initializationError|executionError|classMethod|)$/

/** Reads what `report.gradle` wrote for one test task. */
export function readTaskResults(path: string, root: string, sources: JavaSource[]): Report {
  const task = readJson(path, written)
  if (!task) return unreadable("it is not a test task's list of results")
  const module = posix.relative(realPath(root), realPath(task.module))
  // Modules may have classes of the same name, and may lie inside one another.
  const nearestFirst = [
    ...sources.filter(({ file }) => isUnder(posix.join(module, 'src'), file)),
    ...sources.filter(({ file }) => isUnder(module, file)),
  ]
  const report: Report = { tests: [], problems: [] }
  for (const { className, name, result, message: said } of task.tests) {
    const source = sourceOf(nearestFirst, className) ?? sourceOf(sources, className)
    const message = withoutStackTrace(said)
    const [outer, ...nested] = className.split('$')
    const titles = [outer === source?.classes[0] ? '' : outer, ...nested, name.replace(/\(\)$/, '')]
    const [id, file] = [testId(source?.file ?? module, ...titles), source?.file]
    if (result === 'FAILURE' && wholeClass.test(name)) report.problems.push({ file, message })
    else report.tests.push({ id, file, outcome: outcomes[result], message })
  }
  return report
}
