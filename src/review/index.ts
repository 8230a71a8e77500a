export { serveReview } from './server.js'
export { findReviewTarget } from './target.js'
