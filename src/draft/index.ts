export { draftChecks } from './draft.js'
export { acceptProposal, checkOf, dropProposal, findProposal, type Proposal, readProposals } from './proposals.js'
