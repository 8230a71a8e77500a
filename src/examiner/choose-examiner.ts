import { type Agent, chooseAgent, listDefaultAgents } from '../agents/index.js'
import type { ExaminerSetting, Settings } from '../plan/index.js'
import type { GivenFlags } from '../project/index.js'
import type { SandboxChoice } from '../sandbox/index.js'
import { hashOf } from '../support/index.js'

export type ExaminerFlags = Pick<GivenFlags, 'agent' | 'agentCmd' | 'model' | 'agentArgs'>

/** The flags' examiner; else the plan's; else an installed agent other than the one that does the work; else that one. */
export function chooseExaminer(
  flags: ExaminerFlags,
  settings: Pick<Settings, 'agent' | 'model' | 'examiner'>,
  installed: string[] = listDefaultAgents().map(({ name }) => name),
): ExaminerSetting {
  const worker: ExaminerSetting = { agent: settings.agent, model: settings.model }
  const planned = settings.examiner
  const withModel = (setting: ExaminerSetting) => ({ ...setting, model: flags.model ?? setting.model })
  if (flags.agent !== undefined || flags.agentCmd !== undefined) {
    const named = { agent: flags.agent, command: flags.agentCmd }
    const isNamed = (setting?: ExaminerSetting) =>
      setting && keyOfExaminer({ ...setting, model: undefined }) === keyOfExaminer(named)
    return withModel([planned, worker].find(isNamed) ?? named)
  }
  if (planned) return withModel(planned)
  // A model or an argument suits only the agent that the user has in mind, which is not one that tieoff picks.
  if (flags.model !== undefined || flags.agentArgs?.length) return withModel(worker)
  const other = installed.find((name) => name !== worker.agent?.toLowerCase())
  return other ? { agent: other } : worker
}

/** Tells one examiner from another in what is stored. */
export function keyOfExaminer({ agent, command, model }: ExaminerSetting): string {
  return hashOf([agent?.toLowerCase(), command, model])
}

/** The examiner as an agent, which has `TIEOFF_ROLE` in all that it runs. */
export function createExaminerAgent(
  { agent: name, command, model }: ExaminerSetting,
  { noSandbox, agentArgs = [] }: SandboxChoice & Pick<ExaminerFlags, 'agentArgs'>,
  role: 'examiner' | 'drafter' = 'examiner',
): Agent {
  const agent = chooseAgent({ name, command, model, args: agentArgs, noSandbox })
  return {
    ...agent,
    call: (call) =>
      agent.call({
        ...call,
        exec: (argv, options) => call.exec(argv, { ...options, env: { ...options?.env, TIEOFF_ROLE: role } }),
      }),
  }
}
