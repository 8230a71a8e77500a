export { compare } from './compare.js'
export { type Expectation, type ExpectedLine, expectationSchema, showLine, slotsOf } from './expectation.js'
export { jsonLines, splitJsonLine } from './json-lines.js'
export { learnExpectations, UnsteadyOutput } from './learn.js'
export {
  compileUserMask,
  createOutputReader,
  describeIfBinary,
  digestOf,
  exactPart,
  maskPlaceholder,
  type Observation,
  type OutputReader,
  type Substitutions,
  substitute,
  type TimeSpan,
} from './output.js'
export { emptyValue } from './slots.js'
export { withoutFrames, withoutLineNumbers, withoutStackTraces } from './stack-frames.js'
export { isNearNow, overASecondMs } from './timestamps.js'
export { hasType, isWord, type MaskType, maskTypes, reachOf, tokensOf } from './tokens.js'
