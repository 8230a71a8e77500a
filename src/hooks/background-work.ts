import { join } from 'node:path'
import { z } from 'zod'
import { clip, oneLine, readJson, writeJson } from '../support/index.js'

const text = z.string().optional().catch(undefined)
const task = z.object({ id: text, type: text, status: text, description: text, command: text })
type BackgroundTask = z.infer<typeof task>

/** What Claude Code adds to a stop. Its older versions and other agents leave these out. */
export const backgroundInput = z.object({
  session_id: text,
  agent_id: text,
  agent_type: text,
  background_tasks: z.array(task).optional().catch(undefined),
})
type BackgroundInput = z.infer<typeof backgroundInput>

/** Claude Code's internal agents, such as the one that suggests prompts, have an empty type. The others cannot edit. */
export function isBystander({ agent_type }: BackgroundInput): boolean {
  return agent_type !== undefined && ['', 'Explore', 'Plan'].includes(agent_type)
}

/** A sub-agent or a workflow comes to an end, and wakes the agent, which then stops again. */
export function hasRunningSubagent(input: BackgroundInput): boolean {
  return listRunning(input).some(({ type = '' }) => /^(subagent|workflow|local_agent|local_workflow)$/.test(type))
}

/**
 * A command may be a build that the agent waits for, or a server that never ends and so never wakes it. Only the agent
 * knows which, so it is asked, once for each task of the run in `folder`.
 */
export function askAboutNewTasks(folder: string, input: BackgroundInput): string | undefined {
  const path = join(folder, 'background-tasks.json')
  const asked = readJson(path, z.array(z.string())) ?? []
  const keyOf = ({ id, command }: BackgroundTask) => `${input.session_id} ${id ?? command}`
  const tasks = listRunning(input).filter((each) => !asked.includes(keyOf(each)))
  if (tasks.length === 0) return undefined
  writeJson(path, [...asked, ...tasks.map(keyOf)])
  return [
    'tieoff: nothing was graded and no round was spent, because this still runs in the background:',
    ...tasks.map(
      ({ description, command, type }) => `- ${clip(oneLine(description || command || type || 'a task'), 200)}`,
    ),
    'If your work depends on it, wait for it without ending your turn. Your next stop is graded, even if it still runs.',
  ].join('\n')
}

function listRunning({ background_tasks = [], agent_id }: BackgroundInput): BackgroundTask[] {
  return background_tasks.filter(
    ({ id, status = 'running' }) => ['running', 'pending'].includes(status) && (id === undefined || id !== agent_id),
  )
}
