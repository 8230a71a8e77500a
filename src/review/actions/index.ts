export { ReviewActions } from './review-actions.js'
