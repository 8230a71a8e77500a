import type { ProgressOptions } from '../../engine/index.js'
import { isPersonCheck, type Plan, requestWithoutAnswers, type Step, writeCheck } from '../../plan/index.js'
import { findStep } from '../../project/index.js'
import type { Usage } from '../../store/index.js'
import { CannotRunError, hashOf, InputError } from '../../support/index.js'
import { type AskFlags, createAgentFor, openPlanToExamine, type Session, withSession } from '../examine/session.js'
import { forEachStep, type WithAgent } from '../examine/side-by-side.js'
import { askForChecks, type DiscardedCheck } from './ask-for-checks.js'
import { checkOf, type Proposal, readProposals, saveProposals } from './proposals.js'
import { tryDraftedCheck } from './try-check.js'

interface StepDraft {
  proposals: Proposal[]
  discarded: DiscardedCheck[]
}

export interface DraftResult extends StepDraft {
  usage: Usage
}

/** Drafts checks for one step, or for each that has none that a machine runs, and keeps them for a person to accept. */
export async function draftChecks(
  root: string,
  plan: Plan,
  typed: string | undefined,
  flags: AskFlags,
  progress: ProgressOptions,
): Promise<DraftResult> {
  const project = await openPlanToExamine(root, plan)
  const steps = typed === undefined ? uncheckedSteps(plan) : [findStep(plan.chain.steps, typed, ({ id }) => id)]
  const agent = createAgentFor(project, flags, 'drafter')
  const drafts = new Map<Step, StepDraft>()
  const { failures, usage } = await withSession(project, { agent, flags, progress }, (session) =>
    forEachStep(session, agent, steps, async (step, withAgent) => {
      const draft = await draftStep(session, step, withAgent)
      drafts.set(step, draft)
      // After each step, since what a model has been paid for must outlast a later error.
      addProposals(root, plan, draft.proposals)
    }),
  )
  const [failure] = failures
  if (failure) throw new CannotRunError(`No checks were drafted for step ${failure.step}. ${failure.message}`)
  const inOrder = steps.flatMap((step) => drafts.get(step) ?? [])
  return {
    proposals: inOrder.flatMap(({ proposals }) => proposals),
    discarded: inOrder.flatMap(({ discarded }) => discarded),
    usage,
  }
}

async function draftStep(session: Session, step: Step, withAgent: WithAgent): Promise<StepDraft> {
  const { checks, discarded } = await withAgent((call) => askForChecks(session.context, call, step))
  const request = requestWithoutAnswers(step.request)
  const proposals: Proposal[] = []
  for (const check of checks) {
    const tried = await tryDraftedCheck(session, step, check)
    const id = `${step.id}-${hashOf([request, check]).slice(0, 4)}`
    if (tried.kind === 'useless')
      discarded.push({ step: step.id, check: writeCheck(checkOf(check)), reason: tried.reason })
    else proposals.push({ id, step: step.id, request, check, failure: tried.failure })
  }
  return { proposals, discarded }
}

/** They wait in the plan's order, whichever step was drafted first. */
function addProposals(root: string, { path, chain }: Plan, added: Proposal[]): void {
  const others = readProposals(root, path).filter(({ id }) => !added.some((proposal) => proposal.id === id))
  const positionOf = ({ step }: Proposal) => chain.steps.findIndex(({ id }) => id === step)
  saveProposals(
    root,
    path,
    [...others, ...added].sort((a, b) => positionOf(a) - positionOf(b)),
  )
}

function uncheckedSteps({ chain }: Plan): Step[] {
  const steps = chain.steps.filter(({ checks }) => checks.every(isPersonCheck))
  if (steps.length === 0) throw new InputError('Every step has a check already. Name a step to draft more for it.')
  return steps
}
