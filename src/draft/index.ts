export { acceptProposal, dropProposal, findProposal } from './accept.js'
export { draftChecks } from './draft.js'
export { checkOf, type Proposal, readProposals } from './proposal.js'
