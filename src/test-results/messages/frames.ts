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

/** Whether the line is a stack frame or a runner's framing, whatever lies around it. */
export function isFrame(line: string): boolean {
  return frames.some((frame) => frame.test(line))
}
