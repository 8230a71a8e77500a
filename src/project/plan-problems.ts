import { findAppService } from '../environment/index.js'
import type { Chain, PlanProblem } from '../plan/index.js'

/** What would keep a plan's `qa:` checks from running, or from showing anything. */
export function qaProblems({ steps, settings: { qa = {}, services } }: Chain): PlanProblem[] {
  const using = steps.filter(({ checks }) => checks.some(({ kind }) => kind === 'qa'))
  if (using.length === 0) return []
  const problems: PlanProblem[] = []
  const add = (severity: PlanProblem['severity'], message: string, line = 1) =>
    problems.push({ severity, line, message })
  if (qa.service !== undefined && !Object.hasOwn(services, qa.service))
    add('error', `"qa.service" names ${qa.service}, which is not under "services".`)
  else if (!(qa.service ?? findAppService(services)))
    add('error', 'A qa: check needs the app. Add it to the settings: services: {app: {start: …}}.', using[0]?.line)
  if (qa.budget !== undefined && !qa.prices)
    add('error', '"qa.budget" needs "qa.prices", since providers report tokens and not dollars.')
  for (const { line } of qa.models?.length ? [] : using)
    add('warning', 'With no "qa.models", a qa: check can fail its step but never verify it.', line)
  return problems
}
