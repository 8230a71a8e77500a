export { type GoTest, readGoPackages } from './formats/go-json.js'
export { readCase } from './formats/junit.js'
export { childrenNamed, readXml, type XmlElement } from './formats/xml.js'
export { kindOfOutputLine } from './messages/output-lines.js'
export { failureGist, relevantOutput, withCapturedOutput } from './messages/relevant-output.js'
export {
  capturedOutputHeading,
  outputWithoutStackTraces,
  withoutStackTrace,
  withoutTimings,
} from './messages/without-stack-trace.js'
export { readReport } from './read-report.js'
export {
  joinReports,
  numberRepeats,
  type Report,
  type ReportProblem,
  type TestOutcome,
  type TestResult,
  testId,
  unreadable,
} from './result.js'
