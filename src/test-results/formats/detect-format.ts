type Format = 'xml' | 'tap' | 'go-json' | 'ctrf'

const xml = /^<(\?xml\s|(\w+:)?(testsuites?|TestRun)(?![\w-]))/m

const openings: [Format, RegExp][] = [
  ['xml', xml],
  ['go-json', /^\{.*"Action" ?: ?"/m],
  ['tap', /^(TAP version \d+|\d+\.\.\d+[ \t]*(#|$)|not ok\b|ok( \d+( |$)| - |$)|Bail out!|# Subtest\b)/m],
  ['ctrf', /^\{\s*"reportFormat"/m],
]

/** The formats that have a telling line in the text, earliest first. */
export function formatsIn(text: string): Format[] {
  const found = openings
    .map(([format, opening]) => ({ format, index: text.search(opening) }))
    .filter(({ index }) => index >= 0)
    .sort((a, b) => a.index - b.index)
  // Indented XML counts only ahead of everything else: later, it is a test's output.
  const startsAsXml = xml.test(text.slice(0, found[0]?.index).replace(/^[ \t]+/gm, ''))
  const formats = found.map(({ format }) => format)
  return startsAsXml ? ['xml', ...formats] : formats
}
