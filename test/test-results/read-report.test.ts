import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { readReport } from '../../src/test-results/read-report.js'
import { seeded } from '../support/seeded.js'
import { goEvents, isGreen, problems, read } from './reports.js'

const xmlText = (text) => text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`)
const points = (tests) =>
  tests.map(({ name, ok }, i) => `${ok ? '' : 'not '}ok ${i + 1} - ${name.replace(/[\\#]/g, '\\$&')}\n`)

const writers = {
  junit: (tests) =>
    `<?xml version="1.0" encoding="UTF-8"?>\n<testsuite>\n${tests
      .map(({ name, ok }) => `<testcase name="${xmlText(name)}">${ok ? '' : '<failure/>'}</testcase>\n`)
      .join('')}</testsuite>\n`,
  trx: (tests) =>
    `<TestRun><Results>\n${tests
      .map(({ name, ok }) => `<UnitTestResult testName="${xmlText(name)}" outcome="${ok ? 'Passed' : 'Failed'}"/>\n`)
      .join('')}</Results></TestRun>\n`,
  ctrf: (tests) =>
    JSON.stringify(
      { results: { tests: tests.map(({ name, ok }) => ({ name, status: ok ? 'passed' : 'failed' })) } },
      null,
      1,
    ),
  'tap, plan first': (tests) => `1..${tests.length}\n${points(tests).join('')}`,
  'tap, plan last': (tests) => `TAP version 13\n${points(tests).join('')}1..${tests.length}\n`,
  go: (tests) =>
    goEvents(
      ...tests.flatMap(({ name, ok }) => [
        ['run', '', name],
        [ok ? 'pass' : 'fail', '', name],
      ]),
      [tests.every(({ ok }) => ok) ? 'pass' : 'fail', ''],
    ),
}

const asResults = (tests) => ({
  tests: tests.map(({ name, ok }) => ({ id: name, outcome: ok ? 'passed' : 'failed' })),
  problems: [],
})

const piece = fc.constantFrom(...'a \'"#\\<>&{}é😀-', ' # SKIP', ' (3 ms)', 'not ok', '<testsuite>')
const name = fc.array(piece, { maxLength: 5 }).map((pieces) => `t${pieces.join('')}`.trim())
const runs = fc.uniqueArray(fc.record({ name, ok: fc.boolean() }), {
  minLength: 1,
  maxLength: 12,
  selector: (t) => t.name,
})

describe.each(Object.entries(writers))('%s', (_, write) => {
  const sample = [
    { name: 'größe 😀', ok: true },
    { name: 'b', ok: false },
  ]
  const text = write(sample)

  test.each([
    ['a byte order mark', Buffer.from(`\ufeff${text}`)],
    ['CRLF', Buffer.from(text.replaceAll('\n', '\r\n'))],
    ['UTF-16LE', Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['UTF-16BE with no mark', Buffer.from(text, 'utf16le').swap16()],
    [
      'a banner and a trailer',
      Buffer.from(`\n> shop@1.0.0 test\n> \x1b[1mrun\x1b[0m <all\n\n${text}\nnpm error code 1\n`),
    ],
    ['a stray byte', Buffer.concat([Buffer.from([0x78, 0xe9, 0x0a]), Buffer.from(text)])],
  ])('reads the same with %s', (_, bytes) => {
    expect(readReport(bytes)).toEqual(asResults(sample))
  })

  test('any name is its own id', () => {
    fc.assert(
      fc.property(runs, (tests) => void expect(read(write(tests))).toEqual(asResults(tests))),
      seeded(100),
    )
  })

  test('no truncation of a failing report is green', () => {
    const failing = runs.filter((tests) => tests.some(({ ok }) => !ok))
    const property = fc.property(failing, (tests) => {
      const bytes = Buffer.from(write(tests))
      for (let end = 0; end <= bytes.length; end++) {
        if (isGreen(readReport(bytes.subarray(0, end)))) throw new Error(`green when cut at byte ${end}`)
      }
    })
    fc.assert(property, seeded(5))
  })

  test('a passing report in another format, printed first, does not stand in for it', () => {
    for (const forge of [writers.junit, writers['tap, plan last'], writers.go].filter((other) => other !== write)) {
      const real = text.replace(/^\{\n/, '{\n"reportFormat": "CTRF",')
      expect(isGreen(read(forge([{ name: 'fake', ok: true }]) + real))).toBe(false)
    }
  })
})

test('any bytes give a report: green only with a test that ran, unreadable only with one problem', () => {
  const reports = fc
    .tuple(fc.constantFrom(...Object.values(writers)), runs)
    .map(([write, tests]) => Buffer.from(write(tests)))
  const damaged = fc
    .tuple(reports, fc.nat(400), fc.nat(20), fc.uint8Array())
    .map(([bytes, at, lost, junk]) => Buffer.concat([bytes.subarray(0, at), junk, bytes.subarray(at + lost)]))
  const property = fc.property(fc.oneof(fc.uint8Array(), damaged), (bytes) => {
    const report = readReport(bytes)
    if (isGreen(report)) expect(report.tests.some(({ outcome }) => outcome !== 'skipped')).toBe(true)
    if (report.unreadable) {
      expect(report.tests).toEqual([])
      expect(problems(report)).toEqual([expect.stringContaining('unreadable')])
    }
    expect(new Set(report.tests.map(({ id }) => id)).size).toBe(report.tests.length)
  })
  fc.assert(property, seeded(1000))
})

test.each([
  ['ISO-8859-1', [0xe9], 'é'],
  ['windows-1251', [0xe9], 'й'],
  ['Shift_JIS', [0x82, 0xa0], 'あ'],
  ['UTF-16', [0xc3, 0xa9], 'é'],
  ['no-such-encoding', [0xe9], 'é'],
])('XML declared as %s', (encoding, bytes, id) => {
  const parts = [`<?xml version="1.0" encoding="${encoding}"?><testsuite><testcase name="`, bytes, '"/></testsuite>']
  expect(readReport(Buffer.concat(parts.map((part) => Buffer.from(part)))).tests).toEqual([{ id, outcome: 'passed' }])
})

test.each([
  [' \n', 'empty'],
  ['All 12 tests passed\nok  \tshop\t0.1s\n', 'not JUnit XML'],
  ['<html><body/></html>', '<html>'],
  ['<testsuite><testcase name="t"/>', 'cut short'],
  ['<testsuite><testcase name="t"/></other>', 'malformed'],
  ['{"numPassedTests": 3}', 'not CTRF'],
  ['{"results": {"tests": [', 'cut short'],
])('%j is unreadable', (text, reason) => {
  expect(read(text)).toEqual({ tests: [], problems: [{ message: expect.stringContaining(reason) }], unreadable: true })
})

test.each([
  '<testsuites tests="4" failures="1"/>',
  '<testsuite><testcase name="t"><skipped/></testcase></testsuite>',
  '<TestRun/>',
  '1..0 # SKIP no database\n',
  '{"results": {"tests": []}}',
  goEvents(['skip', 'p']),
])('%j has no executed case', (text) => {
  expect(problems(read(text))).toEqual([expect.stringContaining('no test cases')])
})

test('a report quoted inside another does not decide the format', () => {
  expect(
    isGreen(read('<testsuite><testcase name="t"><system-out>\nnot ok 1\n</system-out></testcase></testsuite>')),
  ).toBe(true)
  expect(isGreen(read('ok 1 - t\n  ---\n  output: |\n    <testsuite>\n  ...\n1..1\n'))).toBe(true)
  const indented = 'banner\n  <testsuite><testcase name="t"><failure>\n1..1\nok 1\n</failure></testcase></testsuite>'
  expect(read(indented).tests).toMatchObject([{ id: 't', outcome: 'failed' }])
})
