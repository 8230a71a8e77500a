export { type ReviewServer, serveReview } from './server.js'
export { findReviewTarget } from './target.js'
