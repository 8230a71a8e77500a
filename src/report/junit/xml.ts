import { clip, oneLine, plainText } from '../../support/index.js'

export interface JunitCase {
  name: string
  result: 'passed' | 'failure' | 'error' | 'skipped'
  message?: string
  details?: string
  seconds?: number
}

export interface JunitSuite {
  name: string
  cases: JunitCase[]
}

const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' }

export function junit(suites: JunitSuite[]): string {
  const body = suites.flatMap(({ name, cases }) => [
    `  <testsuite name="${attribute(name)}" ${totals(cases)}>`,
    ...cases.map((each) => `    ${testCase(each, name)}`),
    '  </testsuite>',
  ])
  const all = suites.flatMap(({ cases }) => cases)
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="tieoff" ${totals(all)}>`,
    ...body,
    '</testsuites>\n',
  ].join('\n')
}

function testCase({ name, result, message = '', details = '', seconds = 0 }: JunitCase, suite: string): string {
  const start = `<testcase classname="${attribute(suite)}" name="${attribute(name)}" time="${seconds.toFixed(3)}"`
  const text = escaped(clip(details, 20_000))
  if (result !== 'passed') return `${start}><${result} message="${attribute(message)}">${text}</${result}></testcase>`
  return message || text
    ? `${start}><system-out>${[escaped(message), text].filter(Boolean).join('\n')}</system-out></testcase>`
    : `${start}/>`
}

function totals(cases: JunitCase[]): string {
  const amount = (wanted: JunitCase['result']) => cases.filter(({ result }) => result === wanted).length
  const time = cases.reduce((sum, { seconds = 0 }) => sum + seconds, 0).toFixed(3)
  return `tests="${cases.length}" failures="${amount('failure')}" errors="${amount('error')}" skipped="${amount('skipped')}" time="${time}"`
}

function attribute(text: string): string {
  return escaped(clip(oneLine(text), 300))
}

/** XML has no way to hold a control character, half a surrogate pair, or the last two of the plane. */
function escaped(text: string): string {
  return plainText(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"]/g, (character) => entities[character] ?? '')
}
