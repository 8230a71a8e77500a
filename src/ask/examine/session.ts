import { type Agent, describeBilling } from '../../agents/index.js'
import type { ProgressOptions } from '../../engine/index.js'
import { chooseExaminer, createExaminerAgent, InputTrial } from '../../examiner/index.js'
import type { GradingContext } from '../../grading/index.js'
import type { Plan } from '../../plan/index.js'
import {
  agentCommandLine,
  createProjectMask,
  type GivenFlags,
  openProject,
  type Project,
  withGrading,
  withLocalSettings,
} from '../../project/index.js'
import { requireSandbox } from '../../sandbox/index.js'
import { captureStart, type SecretMask } from '../../store/index.js'
import { InputError } from '../../support/index.js'

export type AskFlags = Pick<
  GivenFlags,
  'noSandbox' | 'agent' | 'agentCmd' | 'model' | 'agentArgs' | 'timeoutMs' | 'budget'
> & { jobs?: number }

/** What `ask` and `draft` have while they work on a plan: today's code, and a way to try inputs on it. */
export interface Session {
  context: GradingContext
  trial: InputTrial
  mask: SecretMask
  flags: AskFlags
  progress: ProgressOptions
}

/** What keeps a plan from running, and is all the more reason to examine it. */
const mendedByExamining = /is a foundation but has no check/

export function openPlanToExamine(root: string, plan: Plan): Promise<Project> {
  if (plan.detected)
    throw new InputError(
      `${plan.path} is a backlog, which has no place for answers or checks. Run \`tieoff init\` on it first.`,
    )
  return openProject(root, {
    ...plan,
    problems: plan.problems.filter(({ message }) => !mendedByExamining.test(message)),
  })
}

export function createAgentFor({ root, plan }: Project, flags: AskFlags, role: 'examiner' | 'drafter'): Agent {
  return withLocalSettings(createExaminerAgent(chooseExaminer(flags, plan.chain.settings), flags, role), root)
}

/** Nothing is installed until an input is tried or an agent is called. */
export function withSession<T>(
  project: Project,
  { agent, flags, progress }: Pick<Session, 'flags' | 'progress'> & { agent?: Agent },
  use: (session: Session) => Promise<T>,
): Promise<T> {
  const agentFlags = { agentCmd: agent?.name, agentArgs: flags.agentArgs }
  const mask = createProjectMask(project, agentFlags)
  return withGrading(
    project,
    { ...progress, agentCommand: agentCommandLine(agentFlags) },
    (store) => captureStart(project.root, store, project),
    (context) => {
      if (agent) requireSandbox(context.seal, agent)
      const { root, plan } = project
      const hasBudget = flags.budget !== undefined
      const billing = agent && describeBilling(agent.name, { root, env: plan.chain.settings.env, hasBudget })
      if (billing) progress.onProgress?.({ type: 'note', message: billing })
      if (agent?.loginProblem) progress.onProgress?.({ type: 'warning', message: agent.loginProblem })
      return use({ context, trial: new InputTrial(context, context.startFiles, mask), mask, flags, progress })
    },
  )
}
