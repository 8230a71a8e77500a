export { draftChecks } from './draft/draft.js'
export { acceptProposal, checkOf, dropProposal, findProposal, type Proposal, readProposals } from './draft/proposals.js'
export { type AskFlags, examinePlan, type PlanExamination } from './examine-plan.js'
