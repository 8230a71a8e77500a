export { createStepExaminer } from './examine-work.js'
