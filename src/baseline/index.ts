export { baselineRunner } from './check/baseline-runner.js'
export { type RecordedBaseline, type RecordOptions, record } from './record/record.js'
