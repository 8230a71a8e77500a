import { groupBy } from '../../../measures/index.js'
import { fillVariables, hostVariableNames, variableTablesOf } from '../../../plan/index.js'
import type { LoadedTask } from './load.js'

/** Says which of the user's variables some tasks will be handed. If they run here, one that is missing is refused. */
export function noticeOfVariables(tasks: LoadedTask[], use: { isSolved: boolean; runsHere: boolean }): string[] {
  const taken = tasks.flatMap((task) => {
    const tables = variableTablesOf(task, use)
    if (use.runsHere) for (const variables of tables) fillVariables(task, variables)
    return [...new Set(tables.flatMap(hostVariableNames))].map((variable) => ({ variable, task: task.name }))
  })
  const list = groupBy(taken, ({ variable }) => variable).map(
    ([{ variable, task }, ...others]) =>
      `${variable} (${task}${others.length > 0 ? ` and ${others.length} more` : ''})`,
  )
  const source = use.runsHere ? 'this machine' : 'the workers'
  return list.length > 0 ? [`Tasks take these variables from ${source}, where they are set: ${list.join(', ')}.`] : []
}
