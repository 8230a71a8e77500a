export type Format = 'xml' | 'tap' | 'go-json' | 'ctrf'

const openings: [Format, RegExp][] = [
  ['xml', /^[ \t]*<(\?xml\s|(\w+:)?(testsuites?|TestRun)(?![\w-]))/m],
  ['go-json', /^\{.*"Action" ?: ?"/m],
  ['tap', /^(TAP version \d+|\d+\.\.\d+[ \t]*(#|$)|not ok\b|ok( \d+( |$)| - |$)|Bail out!|# Subtest\b)/m],
  ['ctrf', /^\{\s*"reportFormat"/m],
]

/** The formats that have a telling line in the text, earliest first. */
export function formatsIn(text: string): Format[] {
  return openings
    .map(([format, opening]) => ({ format, index: text.search(opening) }))
    .filter(({ index }) => index >= 0)
    .sort((a, b) => a.index - b.index)
    .map(({ format }) => format)
}
