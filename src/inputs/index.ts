export { compareInputs, type InputComparison, type TreeToCompare } from './compare-inputs.js'
export { parseExpression } from './expressions/expression.js'
export { maskLike, matchesOutcome } from './match-outcome.js'
export { type InputResult, observeInputs, runInputs } from './run-inputs.js'
