/** Removes one way of quoting source that takes more than a line to recognise. */
type Filter = (lines: string[]) => string[]

const indentOf = (line: string) => line.search(/\S|$/)

/** pytest prints the test's body, and marks with `E` the lines that say what went wrong. */
const pytestBodies: Filter = (lines) => {
  const hasPlace = lines.some((line) => /^\s*(>\s|\S.*\.py:\d+:( |$))/.test(line))
  const mark = [/^E( {2}|$)/, /^\s*E( |$)/].find((pattern) => lines.some((line) => pattern.test(line)))
  if (mark && hasPlace) {
    // For an assertion in a helper, only the arguments that pytest lists above the helper's body have the values.
    const lacksValues = lines.some((line) => /^E +AssertionError$/.test(line))
    const isKept = (line: string) => mark.test(line) || (lacksValues && /^\w+ = /.test(line))
    return lines.filter(isKept).map((line) => (mark.test(line) ? line.replace(/^\s*E/, '') : line))
  }
  // With no such line the listing was cut short, or is a doctest's.
  const listing = lines.findIndex((line) => /^ {4}(async )?def test/.test(line) || /^> {3,}(assert |self\.)/.test(line))
  if (listing >= 0) return lines.slice(0, listing).filter((line) => !/^\s*@/.test(line))
  return lines.some((line) => /^\d{3,} +>>> /.test(line)) ? lines.filter((line) => !/^\d{3,}( |$)/.test(line)) : lines
}

const exceptionGroupBorders: Filter = (lines) =>
  lines.some((line) => line.includes('+ Exception Group Traceback'))
    ? lines.filter((line) => !/^\s*\+-/.test(line)).map((line) => line.replace(/^\s*[|+]( |$)/, ''))
    : lines

/** Drops what is indented under a line that matches `head`, and that line too unless it matches `kept`. */
function indentedUnder(head: RegExp, kept?: RegExp): Filter {
  return (lines) => {
    let depth: number | undefined
    return lines.filter((line) => {
      if (depth !== undefined && (!line || indentOf(line) > depth)) return false
      depth = head.test(line) ? indentOf(line) : undefined
      return depth === undefined || kept?.test(line)
    })
  }
}

/** Node's `assert.ok` and Spock announce the condition, then quote it as a paragraph of its own. */
const announcedConditions: Filter = (lines) => {
  const head = /(The expression evaluated to a falsy value|Condition not satisfied|Condition failed with Exception):$/
  let start: number | undefined
  let depth = 0
  return lines.flatMap((line, index) => {
    if (head.test(line)) {
      start = index + 2
      depth = indentOf(line)
      // Without its colon the line announces nothing, so a second pass keeps what follows.
      return line.slice(0, -1)
    }
    if (start !== undefined && index > start && line && !lines[index - 1] && indentOf(line) <= depth) start = undefined
    return start === undefined ? line : []
  })
}

/** RSpec quotes the failing expression on its `Failure/Error:` line, or under it when it has several lines. */
const rspecExpressions: Filter = (lines) => {
  let last = -1
  return lines.filter((line, index) => {
    if (/^\s*Failure\/Error:$/.test(line)) {
      const rest = lines.slice(index + 1, index + 100)
      const opensBlock = /(\bdo|\{)( \|.*\|)?$/.test(rest[0] ?? '')
      const closer = rest.findIndex((next) => indentOf(next) === indentOf(rest[0] ?? '') && /^\s*(end\b|\})/.test(next))
      const blank = rest.indexOf('', opensBlock ? Math.max(0, closer) : 0)
      last = index + (blank < 0 ? rest.length : blank)
    }
    return index > last && !/^\s*Failure\/Error: /.test(line)
  })
}

/** Node, javac, tsc and Ruby print a line of source and underline it. */
const underlinedLines: Filter = (lines) => {
  const isUnderline = (line = '') => /^\s*(~*\^[\^~]*|~+)$/.test(line)
  // Node's assert also points at the first difference between two strings.
  const isDiff = (index: number) =>
    (/^\s*- /.test(lines[index] ?? '') && /^\s*\+ /.test(lines[index - 1] ?? '')) ||
    /^\s*(['"`]).*\1 !== (['"`]).*\2$/.test(lines[index] ?? '')
  const isNodeHeader = (line = '') => /^(file:\/\/|\/|[A-Z]:\\)\S+\.[cm]?[jt]sx?:\d+$/.test(line)
  return lines.flatMap((line, index) => {
    if (isUnderline(line) || (isUnderline(lines[index + 1]) && !isDiff(index))) return []
    if (isNodeHeader(lines[index - 1])) return []
    // The place of a syntax error is all that there is to go on.
    return isNodeHeader(line) ? `in ${line}` : line
  })
}

/** Numbered listings, as in Jest, Vitest, esbuild, rustc and Pest. A compiler's remark under the listing stays. */
const codeFrames: Filter = (lines) => {
  const numbered = /^\s*([>❯➜] *)?\d+ *[|│▕]/
  if (!lines.some((line) => numbered.test(line))) return lines
  return lines.flatMap((line) => {
    if (numbered.test(line) || /^\s*\d+ [+~-] /.test(line)) return []
    return /^\s+[|│╵]/.test(line) ? line.replace(/^[\s|│╵_^~+/-]+/, '') || [] : line
  })
}

/** A Go frame is a call, and its place on the next line. */
const goFrames: Filter = (lines) => {
  const isPlace = (line = '') => /^\s+\S.*\.(go|s):\d+( \+0x[\da-f]+.*)?$/.test(line) && !line.includes(': ')
  const isCall = (line: string) => /^\s*(created by \S|\S+\(.*\)$)/.test(line)
  return lines.filter((line, index) => !isPlace(line) && !(isCall(line) && isPlace(lines[index + 1])))
}

/** Rust's `assert!` repeats its argument, over several lines if it is long. */
const rustConditions: Filter = (lines) => {
  const withoutFirstLine = lines.map((line) => line.replace(/^(\s*assertion failed): (?!`\(left).*/, '$1'))
  return indentedUnder(/^\s*assertion failed$/, /./)(withoutFirstLine)
}

const filters: Filter[] = [
  pytestBodies,
  exceptionGroupBorders,
  // Only the place of a syntax error has no function's name.
  indentedUnder(/^\s*File ".*", line \d+/, /line \d+$/),
  indentedUnder(/^\s*Failed example:$/),
  indentedUnder(/^\s*stack backtrace:$/),
  announcedConditions,
  rspecExpressions,
  rustConditions,
  codeFrames,
  underlinedLines,
  goFrames,
]

export function withoutQuotedSource(lines: string[]): string[] {
  return filters.reduce((remaining, filter) => filter(remaining), lines)
}
