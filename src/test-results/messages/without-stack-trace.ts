import { clip, plainText } from '../../support/index.js'
import { withoutQuotedSource } from './quoted-source.js'

/** Lines that are a stack frame or a runner's framing, whatever lies around them. */
const frames = [
  // JavaScript, Java, .NET and Rust
  /^\s*at .*([^\s\d]:\d+(:\d+)?|:line \d+|<anonymous>|\((native|index \d+|Native Method|Unknown Source))\)?( ~?\[.*\]| \{|,)?$/,
  /^\s*at [^\s(]+\.[^\s(]+ ?\(.*\)( \[0x.*)?$/,
  /^\s*❯ .*:\d+(:\d+)?$/,
  /^\s*\.\.\. \d+ (more|common frames omitted|lines matching cause stack trace \.\.\.)$/,
  /^\s*--- End of .*stack trace.*---$/,
  /^\s*(stack ?trace|(stack )?backtrace):$/i,
  /^\s*note: (run with `RUST_BACKTRACE|Some details are omitted)/,
  /^⎯+$/,
  /^Node\.js v\d/,
  // Python
  /^\s*(Exception Group )?Traceback \(most recent call last\):$/,
  /^\s*(During handling of the above exception|The above exception was the direct cause)/,
  /^\s*\[Previous line repeated \d+ more times?\]$/,
  /^\s*>>> /,
  // Go
  /^\s*(=== (RUN|PAUSE|CONT|NAME) |--- (FAIL|PASS|SKIP): )/,
  /^(PASS|FAIL|FAIL\t.*)$/,
  /^\s*goroutine \d+ .*\[.*\]:$/,
  /^\s*Error Trace:/,
  // Ruby and PHP
  /^\s*(# |from )?\S+:\d+:in [`'][^']*'$/,
  /^\s*#\d+ (\{main\}|\[internal function\]|.*\(\d+\): )/,
  // Bats
  /^\s*\(?(in test file|from function) .*line \d+/,
  /^\s*`.*' failed( with status \d+)?$/,
  // A place and nothing else
  /^\s*(# )?[^\s'"]+\.(php|rb|go|py|[cm]?[jt]sx?):\d+(:\d+)?$/,
]

const limit = 2000

export const capturedOutputHeading = 'Captured output:'

/** Lines that say whose failure or output follows, in the output of a whole run. */
const heading = new RegExp(
  `^(\\s*--- FAIL: |(FAILED|FAIL:?|ERROR:?)\\s+\\S|_{3,} .+ _{3,}$|-+ Captured .+ -+$|exited with \\d+$|${capturedOutputHeading}$)`,
)

/** Keeps what a failure says (expected against actual, diffs) and drops stack frames, quoted source and escapes. */
export function withoutStackTrace(text: string, shorten = (kept: string) => clip(kept, limit)): string {
  return shorten(joinLines(withoutFrames(splitLines(text))))
}

/** The same for output that may tell of many tests. Their names stay, and nothing is cut for length. */
export function outputWithoutStackTraces(text: string): string {
  const sections: { head: string[]; body: string[] }[] = [{ head: [], body: [] }]
  for (const line of splitLines(text)) {
    if (heading.test(line)) sections.push({ head: [line], body: [] })
    else sections.at(-1)?.body.push(line)
  }
  return joinLines(sections.flatMap(({ head, body }) => [...head, ...withoutFrames(body)]))
}

// Short lines keep the patterns fast on hostile output, and leave room for the actual value after a long expected one.
function splitLines(text: string): string[] {
  return text.split(/\r\n?|\n/).map((line) => clip(plainText(line).trimEnd(), limit * 0.4))
}

function withoutFrames(lines: string[]): string[] {
  const isFrame = (line: string) => frames.some((frame) => frame.test(line))
  return withoutQuotedSource(withoutNodeWrapper(lines)).filter((line) => !isFrame(line))
}

function joinLines(lines: string[]): string {
  const joined = dedent(lines).join('\n')
  const compact = joined.replace(/\n{3,}/g, '\n\n').replace(/^\n+/, '')
  return compact.trimEnd()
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
