import { clip, plainText } from '../../support/index.js'
import { isFrame } from './frames.js'
import { withoutQuotedSource } from './quoted-source.js'

const limit = 2000

/** Keeps what a failure says (expected against actual, diffs) and drops stack frames, quoted source and escapes. */
export function withoutStackTrace(text: string): string {
  // Short lines keep the patterns fast on hostile output, and leave room for the actual value after a long expected one.
  const lines = text.split(/\r\n?|\n/).map((line) => clip(plainText(line).trimEnd(), limit * 0.4))
  const kept = withoutQuotedSource(withoutNodeWrapper(lines)).filter((line) => !isFrame(line))
  const joined = dedent(kept).join('\n')
  const compact = joined.replace(/\n{3,}/g, '\n\n').replace(/^\n+/, '')
  return clip(compact.trimEnd(), limit)
}

/** node:test's JUnit reporter prints an error of its own, with the test's error as the cause. */
function withoutNodeWrapper(lines: string[]): string[] {
  const cause = lines.findIndex((line) => line.startsWith('  cause: '))
  if (cause < 0 || !lines.slice(0, cause).some((line) => line.includes('[ERR_TEST_FAILURE]'))) return lines
  return lines
    .slice(cause)
    .filter((line) => !/^( {0,2}\}|( {2}){1,2}(generatedMessage|code|failureType|operator|diff): .*)$/.test(line))
    .map((line) => line.replace(/^ {2}(cause: )?/, ''))
}

function dedent(lines: string[]): string[] {
  const indent = lines.reduce((least, line) => (line ? Math.min(least, line.search(/\S/)) : least), limit)
  return lines.map((line) => line.slice(indent))
}

/** Blanks durations, which differ between two runs that failed in the same way. */
export function withoutTimings(text: string): string {
  return text.replace(/\b\d+(\.\d+)? ?(ms|s|seconds?)\b|(?<=duration_ms:? )[\d.]+/g, '…')
}
