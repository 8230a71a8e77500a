export { maskStates } from './mask-states.js'
export { isRefusal } from './refusal.js'
export { ReviewActions } from './review-actions.js'
