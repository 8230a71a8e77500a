import type { Step } from '../../chain.js'
import type { PlanProblems } from '../../problems.js'
import { predecessorsOf, stepLinks } from '../links.js'
import { type ClassifiedTask, findTestFirstGroups } from './find-groups.js'
import { saysMakeItPass } from './wording.js'

const joinedLabel = 'Do all of these tasks, in this order, so that their tests pass at the end: '

/** The ids of the tasks that a joined step's request holds. Empty for any other request. */
export function joinedIdsOf(request: string): string[] {
  const line = request.split('\n', 3)[2] ?? ''
  return line.startsWith(joinedLabel) ? line.slice(joinedLabel.length, -1).split(', ') : []
}

/**
 * A failing test can never be accepted alone, so its task and those that make it pass become one step. That step has the id
 * and the place of the last of them.
 */
export function joinTestFirstSteps(steps: Step[], instructions: string | undefined, problems: PlanProblems): Step[] {
  const { groups, unmatched } = findTestFirstGroups(steps, instructions)
  for (const { id, line = 1 } of unmatched)
    problems
      .at(line)
      .warn(
        `Step ${id} asks for a failing test, and no later step makes it pass. Add that work, or the step will fail.`,
      )
  if (groups.length === 0) return steps

  const groupOf = new Map(groups.flatMap((group) => group.map(({ step }) => [step.id, group] as const)))
  const joinedId = (id: string) => groupOf.get(id)?.at(-1)?.step.id ?? id
  const placed = new Map<string, Step>()
  // The rows whose group is still to come. What followed such a row now follows what that row followed.
  const postponed = new Map<string, Step>()
  for (const step of steps) {
    const relink = (ids: string[], linksOf: (other: Step) => string[]) =>
      ids.flatMap((id) => {
        const other = postponed.get(id)
        return other && !placed.has(joinedId(id)) ? linksOf(other) : joinedId(id)
      })
    const { after, ...rest } = step
    const needed = relink(step.buildsOn, ({ buildsOn }) => buildsOn)
    const replaced = step.replaces.steps.map(joinedId).filter((id) => placed.has(id))
    const relinked = {
      ...rest,
      ...stepLinks(needed, relink(predecessorsOf(step), predecessorsOf)),
      replaces: { ...step.replaces, steps: [...new Set(replaced)] },
    }
    const group = groupOf.get(step.id)
    if (joinedId(step.id) !== step.id) postponed.set(step.id, relinked)
    else placed.set(step.id, group ? joinGroup(group, relinked, postponed) : relinked)
  }
  return [...placed.values()]
}

function joinGroup(group: ClassifiedTask[], last: Step, postponed: Map<string, Step>): Step {
  const rows = group.map(({ step }) => postponed.get(step.id) ?? last)
  const all = <T>(listOf: (row: Step) => T[]) => [...new Set(rows.flatMap(listOf))]
  const { after, ...rest } = last
  return {
    ...rest,
    request: joinRequests(group),
    ...stepLinks(
      all(({ buildsOn }) => buildsOn),
      all(predecessorsOf),
    ),
    foundation: rows.some(({ foundation }) => foundation),
    checks: all(({ checks }) => checks),
    files: [...new Map(all(({ files }) => files).map((file) => [file.to, file])).values()],
    replaces: { steps: all(({ replaces }) => replaces.steps), patterns: all(({ replaces }) => replaces.patterns) },
  }
}

/** Context that neighbours share is given once, after the last of them. */
function joinRequests(group: ClassifiedTask[]): string {
  const texts = group.flatMap(({ step, own, context }, index) => [
    `Task ${step.id}: ${own}`,
    context === group[index + 1]?.context ? '' : context,
  ])
  const ids = group.map(({ step }) => step.id).join(', ')
  return [titleOf(group), `${joinedLabel}${ids}.`, ...texts].filter(Boolean).join('\n\n')
}

/** Reports and commits show a request's first line, which should name the feature. */
function titleOf(group: ClassifiedTask[]): string {
  const code = group.filter(({ kind }) => kind === 'code')
  const [test, first] = [group[0], code[0]]
  const title = first?.title ?? ''
  if (code.length > 1)
    return first?.place.findLast((heading) => test?.place.includes(heading)) ?? first?.place.at(-1) ?? title
  return saysMakeItPass(title) ? `${test?.title}; ${title}` : title
}
