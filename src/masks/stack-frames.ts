// Python's, with their source; those of Node and the JVM; and the line that Node quotes above an uncaught error.
const frames = /^ {2}File ".*", line \d+.*\n(?: {4}.*\n)*|^[ \t]+at .*(?::\d+\)?|\))(?: \{)?\n|^\S+:\d+\n.*\n *\^+\n/gm

// What runtimes print around their frames: Python, Node, the JVM, Go and Rust, in that order.
const surroundings = [
  /^Traceback \(most recent call last\):\n|^ {2}\[Previous line repeated \d+ more times?\]\n/gm,
  /^Node\.js v\d.*\n|^Require stack:\n(?:- .*\n)+|^ {2}requireStack: \[[^\]]*\],?\n|^\(Use `node --trace-.*\n/gm,
  /^[ \t]+\.\.\. \d+ (?:more|lines matching cause stack trace \.\.\.)\n/gm,
  /^goroutine \d+ .*:\n(?:.+\n\t.+\n)*|^\[signal SIG.*\n/gm,
  /^note: run with `RUST_BACKTRACE.*\n|(?<=^thread '.*')(?: \(\d+\))?(?= panicked)|(?<= panicked) at \S+:\d+:\d+/gm,
]
const lineNumber = /(?<=\w\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|sh))(?::\d+(?::\d+)?|: (?:line )?\d+(?=:))/g

/** A stack trace tells how the code is laid out, which is what a refactor changes. */
export function withoutFrames(text: string): string {
  return text.replace(frames, '')
}

/** Leaves only the error's own lines. Stored baselines hold the lines around the frames, so they use `withoutFrames`. */
export function withoutStackTraces(text: string): string {
  return surroundings.reduce((rest, pattern) => rest.replace(pattern, ''), withoutFrames(`${text}\n`))
}

export function withoutLineNumbers(text: string): string {
  return text.replace(lineNumber, '')
}
