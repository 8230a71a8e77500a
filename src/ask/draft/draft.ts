import { chooseAgent } from '../../agents/index.js'
import type { ProgressOptions } from '../../engine/index.js'
import { isPersonCheck, type Plan, type Step, writeCheck } from '../../plan/index.js'
import { agentCommandLine, findStep, type GivenFlags, openProject, withGrading } from '../../project/index.js'
import { requireSandbox } from '../../sandbox/index.js'
import { addUsage, captureStart, type Usage } from '../../store/index.js'
import { hashOf, InputError } from '../../support/index.js'
import { askForChecks, type DiscardedCheck } from './ask-for-checks.js'
import { checkOf, type Proposal, readProposals, saveProposals } from './proposals.js'
import { tryDraftedCheck } from './try-check.js'

export interface DraftResult {
  proposals: Proposal[]
  discarded: DiscardedCheck[]
  usage: Usage
}

type AgentChoice = Pick<GivenFlags, 'noSandbox' | 'agent' | 'agentCmd' | 'model' | 'agentArgs' | 'timeoutMs'>

/** Drafts checks for one step, or for each that has none that a machine runs, and keeps them for a person to accept. */
export async function draftChecks(
  root: string,
  plan: Plan,
  typed: string | undefined,
  choice: AgentChoice,
  progress: ProgressOptions,
) {
  if (plan.detected)
    throw new InputError(`${plan.path} is a backlog, which has no place for checks. Run \`tieoff init\` on it first.`)
  // A foundation without a check cannot be run, which is all the more reason to draft one.
  const problems = plan.problems.filter(({ message }) => !message.includes('is a foundation but has no check'))
  const project = await openProject(root, { ...plan, problems })
  const steps = typed === undefined ? uncheckedSteps(plan) : [findStep(plan.chain.steps, typed, ({ id }) => id)]
  const { settings } = plan.chain
  const isPlanned = choice.agent === undefined && choice.agentCmd === undefined
  const agent = chooseAgent({
    name: isPlanned ? settings.agent : choice.agent,
    command: choice.agentCmd,
    model: choice.model ?? (isPlanned ? settings.model : undefined),
    args: choice.agentArgs ?? [],
    noSandbox: choice.noSandbox,
  })
  const drafted: DraftResult = { proposals: [], discarded: [], usage: {} }
  const options = { ...progress, agentCommand: agentCommandLine({ ...choice, agent: agent.name }) }
  await withGrading(
    project,
    options,
    (store) => captureStart(root, store, project),
    async (context) => {
      requireSandbox(context.seal, agent)
      for (const step of steps) {
        context.runtime.onActivity(`drafting checks for step ${step.id}`)
        const { checks, discarded, usage } = await askForChecks(context, agent, step, choice.timeoutMs)
        drafted.discarded.push(...discarded)
        drafted.usage = addUsage(drafted.usage, usage)
        const proposals: Proposal[] = []
        for (const check of checks) {
          const tried = await tryDraftedCheck(context, step, check)
          const id = `${step.id}-${hashOf([step.request, check]).slice(0, 4)}`
          if (tried.kind === 'useless')
            drafted.discarded.push({ step: step.id, check: writeCheck(checkOf(check)), reason: tried.reason })
          else proposals.push({ id, step: step.id, request: step.request, check, failure: tried.failure })
        }
        drafted.proposals.push(...proposals)
        // After each step, since what a model has been paid for must outlast a later error.
        const others = readProposals(root, plan.path).filter(({ id }) => !proposals.some((made) => made.id === id))
        saveProposals(root, plan.path, [...others, ...proposals])
      }
    },
  )
  return drafted
}

function uncheckedSteps({ chain }: Plan): Step[] {
  const steps = chain.steps.filter(({ checks }) => checks.every(isPersonCheck))
  if (steps.length === 0) throw new InputError('Every step has a check already. Name a step to draft more for it.')
  return steps
}
