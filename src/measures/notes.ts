import { count } from '../support/index.js'
import type { GroupResult, Spent } from './results.js'

/** Below this many repositories, the intervals are not held to their coverage. */
const enoughRepositories = 40

export function notesOn(groups: GroupResult[], spent: Spent): string[] {
  const total = (amountOf: (group: GroupResult) => number) => groups.reduce((sum, group) => sum + amountOf(group), 0)
  const [unfinished, errors] = [total((group) => group.unfinished), total((group) => group.errors)]
  const blocked = total(({ steps }) => steps.blocked)
  const scripted = [...new Set(groups.filter((group) => group.scripted).map(({ agent }) => agent))]
  const measured = groups.filter(({ attempts }) => attempts > 0)
  const fewest = Math.min(...measured.map(({ repositories }) => repositories))
  const notes = [
    scripted.length > 0 && `Scripted, or not known to be a model's score: ${scripted.join(', ')}.`,
    groups.some(({ hostTools }) => hostTools) &&
      'With --host-tools, tasks ran on the tools of the machine and not in their images, so scores may differ from Harbor’s.',
    unfinished > 0 &&
      `Left out as unfinished: ${count(unfinished, 'attempt')}. Those that end early come in first, so the figures may move.`,
    errors > 0 && `Counted as not passed: ${count(errors, 'attempt')} that ended in an error.`,
    blocked > 0 && `Counted as not passed: ${count(blocked, 'blocked step')}.`,
    fewest === 1 && 'With one repository, an interval is for these chains only, and says nothing of other code.',
    fewest > 1 && fewest < enoughRepositories && `With ${fewest} repositories, the 95% intervals are approximate.`,
    spent.cost !== null && spent.isPartial && 'The cost of some rounds is unknown, so the total is a lower bound.',
  ]
  return notes.filter((note) => note !== false)
}
