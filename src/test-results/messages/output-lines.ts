/** What a line of a program's output is, as far as its look tells, whichever tool printed it. */
export type OutputLineKind = 'failed-test' | 'diagnostic' | 'fact' | 'trouble' | 'log' | 'progress' | 'other'

/** A line is of the first kind that has a pattern for it. */
const kinds: [OutputLineKind, RegExp[]][] = [
  [
    'progress',
    [
      /^\s*(ok\s|PASS(ED)?\b|[✓✔√]|=== (RUN|PAUSE|CONT|NAME) |--- (PASS|SKIP): |# Subtest: |\?\s+\S+\s+\[no test files)/,
      /( \.\.\. ok| PASSED( +\[ *\d+%\])?)$/,
      // What TAP puts around an error, and its stack frames.
      /^\s+((duration_ms|failureType|type|code|stack|location): |(---|\.\.\.)$|(\S+ \()?\S+:\d+:\d+\)?$)/,
    ],
  ],
  [
    'failed-test',
    [
      /^\s*(--- FAIL: |not ok\b|[✗✘✖✕×●] +(?!\d+ problems?|failing tests:|Console$)|FAIL(ED)?:? +[^\s(])/,
      /^(_{3,} .+ _{3,}$|ERROR: \w+ \(|ERROR \S+\.py\b|---- .+ stdout ----$)/,
      /\S (\.\.\. FAILED|FAILED( +\[ *\d+%\])?|<<< (FAILURE|ERROR)!)$/,
    ],
  ],
  ['log', [/^\W{0,2}(\w+\W{1,3})?(\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d)/, /^\W?(DEBUG|INFO|TRACE)\b/]],
  ['trouble', [/(^|[\s:[])warn(ing)?[\s:\]]/i]],
  [
    'diagnostic',
    [
      /^\s*--> \S+:\d+:\d+/,
      /^\s*(\S+: |\[\w+\] )?[^\s:]+\.\w+(:\d+:\d+:? |\(\d+,\d+\)|:\[\d+,\d+\]|:\d+: error)/,
      /^\s+\d+:\d+\s+error\s/,
    ],
  ],
  [
    'fact',
    [
      /^\s*(E {2,}|assert(ion)?\b|panic(ked)?\b|thread '.*panicked|[^\s:]+\.\w+:\d+: )/,
      /^\W*([\w.]*(Error|Exception)|error|ERROR|fatal( error)?|FATAL)(\[\w+\]| \[\w+\]| TS\d+)?(:|$)/,
      /\b(expected|actual|received|want(ed)?|got)\b|^\s*(left|right):/i,
    ],
  ],
  [
    'trouble',
    [/\b(errors?|ERR|fail(s|ed|ing|ures?)?|fatal|cannot|could not|not found|no such|undefined|denied|refused)\b/i],
  ],
]

export function kindOfOutputLine(line: string): OutputLineKind {
  return kinds.find(([, patterns]) => patterns.some((pattern) => pattern.test(line)))?.[0] ?? 'other'
}
