import { randomBytes, randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { listMasks } from '../../../src/baseline/record/list-masks.js'
import { refuseMostlyMasked } from '../../../src/baseline/record/validate.js'
import { day, hour, inTurn, minute, recorded } from '../support.js'

const iso = (now, shift = 0) => new Date(now.getTime() + shift).toISOString()
const local = (locale, options) => (now) => now.toLocaleString(locale, { timeZone: 'UTC', ...options })
/** The line of a difference that shows what a run printed. */
const actual = (line) => `\n  actual:   ${line}`
const noise = {
  ISO: iso,
  'ISO in another zone': (now) => iso(now, 2 * hour).replace('Z', '+02:00'),
  "Python's logging": (now) => iso(now).replace('T', ' ').replace('.', ',').slice(0, -1),
  "Go's log": (now) => iso(now).slice(0, 19).replace('T', ' ').replaceAll('-', '/'),
  HTTP: (now) => now.toUTCString(),
  'date(1)': (now) => now.toUTCString().replace(/(\w+), 0?(\d+) (\w+) (\d+) (\S+).*/, '$1 $3 $2 $5 UTC $4'),
  'an access log': (now) => now.toUTCString().replace(/\w+, (\d+) (\w+) (\d+) (\S+).*/, '$1/$2/$3:$4 +0000'),
  American: local('en-US'),
  German: local('de-DE'),
  'a file name': (now) => `report-${iso(now).replace(/[:.]/g, '-')}.csv`,
  'a file name with underscores': (now) => iso(now).slice(0, 19).replace(/\D/g, '_'),
  'a file name with the day first': (now) =>
    iso(now).replace(/(\d+)-(\d+)-(\d+)T(\d+):(\d+):(\d+).*/, '$3-$2-$1_$4-$5-$6'),
  'a short year': local('en-US', { dateStyle: 'short', timeStyle: 'medium' }),
  compact: (now) => iso(now).replace(/[-:]|\..*/g, ''),
  'epoch seconds': (now) => Math.floor(now / 1000),
  'epoch milliseconds': (now) => now.getTime(),
  'a minute that did not change': (now) => iso(now).slice(0, 16),
  'the time of day': (now) => iso(now).slice(11, 16),
  "today's date": (now) => iso(now).slice(0, 10),
  'today in words': local('en-US', { dateStyle: 'full' }),
  'today in a number': (now) => `INV-${iso(now).slice(0, 10).replaceAll('-', '')}-1`,
  'an expiry': (now) => iso(now, 30 * day),
  UUID: () => randomUUID(),
  hex: () => randomBytes(12).toString('hex'),
  'base 64': () => `key=${randomBytes(30).toString('base64')}`,
  'base 64 for URLs': () => `sess_${randomBytes(18).toString('base64url')}`,
  'a temporary folder': () => `/tmp/tmp${randomBytes(6).toString('base64url')}/out.txt`,
  'a duration': inTurn('950ms', '1.2s', '3ms', '1m2.5s', '17 ms'),
  'a duration in words': inTurn('0.12 seconds', '0.3 seconds', '1.5 seconds', '2 secs'),
  "Python's timedelta": inTurn('0:00:00.001234', '0:00:00.020001', '0:00:00.003500', '0:00:01'),
  "Python's temporary name": inTurn('tmpk3x9wq1z', 'tmp8hq0vnnb', 'tmpzz4r7ysm', 'tmp_x1_9qkw'),
  'a timing that was too short to vary': inTurn('took 0ms', 'took 0ms', 'took 0ms', 'took 3ms'),
  'a padded duration': inTurn('   9.1 ms', '   8.7 ms', '   9.4 ms', '  10.2 ms'),
  'a port': inTurn('localhost:41234', 'localhost:39001', 'localhost:50505', 'localhost:8080'),
}

test.for(Object.entries(noise))('%s is masked, and the value beside it is not', ([, print]) => {
  const program = (total) => (now) => `paid ${print(now)} total ${total}\n`
  const differs = recorded(program(70))
  for (let run = 0; run < 20; run++) expect(differs(undefined, run * 1_601_234_567)).toBeUndefined()
  expect(differs(program(71))).toMatch(/expected: .* total 70\n {2}actual: .* total 71$/)
  for (const wrong of ['undefined', '', 'Invalid Date'])
    expect(differs(() => `paid ${wrong} total 70\n`)).toContain(actual(`paid ${wrong} total 70`))
})

test.for(['/', '+', '-', '_'])('a %s that every recording of a random value held by chance is not required', (mark) => {
  const values = ['aB3#x9QkLm2Zr7Ty', 'Zq81KdP0w#sN4vEu', 'h7Gt5Yc2Rb9WmX#e'].map((value) => value.replace('#', mark))
  const next = inTurn(...values)
  const differs = recorded(() => `key=${next()} total 70`)
  expect(differs(() => 'key=Jd83kQp0Lw5nVx2A total 70')).toBeUndefined()
  expect(differs(() => 'key=undefined total 70')).toMatch(/actual: +key=undefined/)
})

test('a mark that stays in its place between two random values is required', () => {
  const next = inTurn('aB3x9QkL/m2Zr7Ty', 'Zq81KdP0/wsN4vEu', 'h7Gt5Yc2/Rb9WmXe')
  const differs = recorded(next)
  expect(differs(() => 'Jd83kQp0/Lw5nVx2')).toBeUndefined()
  expect(differs(() => 'Jd83kQp0xLw5nVx2')).toMatch(/actual: +Jd83kQp0xLw5nVx2/)
})

test('words that change places between marks are not taken for one random value', () => {
  expect(() => recorded(inTurn('red/green/blue', 'green/blue/red', 'blue/red/green'))).toThrow(/change places/)
})

test('the cell after a timestamp is not taken for its fraction', () => {
  const row = (cents) => (now) => `pen,${iso(now).slice(0, 19)},${cents}\n`
  const differs = recorded(row(500))
  expect(differs()).toBeUndefined()
  for (const wrong of [501, '1,500'])
    expect(differs(row(wrong))).toMatch(new RegExp(`expected: pen,[^,]+,500\n +actual: +pen,[^,]+,${wrong}$`))
})

test('a steady duration is masked only as a brief timing, which the run itself bounds', () => {
  const timed = recorded(() => '{"elapsedMs":0,"total":70}')
  expect(timed(() => '{"elapsedMs":4,"total":70}')).toBeUndefined()
  expect(timed(() => '{"elapsedMs":30000,"total":70}')).toContain(actual('$.elapsedMs = 30000'))
  for (const text of ['took 20ms', 'timeout 0ms', 'took 1 item', 'time: 0']) {
    const changed = text.replace(/\d/, '3')
    expect(recorded(() => text)(() => changed)).toBe(`stdout:\n  expected: ${text}${actual(changed)}`)
  }
})

test('a value that did not vary is not masked, whatever it looks like', () => {
  const id = randomUUID()
  const program = (uuid, date) => (now) => `${iso(now)} ${uuid} ${date} opens 08:30, 30s\n`
  const differs = recorded(program(id, '2024-01-05T10:00:00Z'))
  expect(listMasks(differs.cases, differs.observed).map(({ type }) => type)).toEqual(['timestamp'])
  const otherId = randomUUID()
  expect(differs(program(otherId, '2024-01-05T10:00:00Z'))).toMatch(
    new RegExp(`expected: .* ${id} .*\n +actual: .* ${otherId} `),
  )
  expect(differs(program(id, '2024-01-05T10:00:01Z'))).toMatch(
    /expected: .*T10:00:00Z opens.*\n +actual: .*T10:00:01Z opens/,
  )
})

test('a timestamp keeps its format and its distance from the clock', () => {
  const expiry = recorded((now) => `expires ${iso(now, hour)}\n`)
  expect(expiry((now) => `expires ${iso(now, hour + minute)}\n`)).toContain('about 1h after the run')
  const made = recorded((now) => `made ${iso(now)}\n`)
  const wrong = [
    (now) => now.toUTCString(),
    (now) => iso(now, -hour),
    (now) => iso(now, minute),
    () => iso(new Date(0)),
  ]
  for (const print of wrong)
    expect(made((now) => `made ${print(now)}\n`)).toMatch(
      /expected: made <timestamp>\n.*\n.*recorded timestamp was 2031-03-09T/,
    )
  const seconds = recorded((now) => `made ${Math.floor(now / 1000)}\n`)
  expect(seconds((now) => `made ${now.getTime()}\n`)).toMatch(/expected: made <timestamp>\n +actual: +made \d{13}\n/)
  const today = recorded((now) => `on ${iso(now).slice(0, 10)}\n`)
  expect(today((now) => `on ${iso(now, -day).slice(0, 10)}\n`)).toMatch(
    /expected: on <date>\n.*\n.*recorded date was 2031-03-09/,
  )
})

test('equal ids stay equal, and different ones different', () => {
  const program = (pick) => () => `order %\nuser %\npaid %\n`.replace(/%/g, inTurn(...pick(randomUUID(), randomUUID())))
  const differs = recorded(program((a, b) => [a, b, a]))
  expect(differs()).toBeUndefined()
  expect(differs(program((a, b) => [a, b, randomUUID()]))).toContain('<uuid 1> must be the same everywhere')
  expect(differs(program((a) => [a, a, a]))).toContain('<uuid 2> must differ from <uuid 1>')
})

test('JSON is compared by structure, with types and long numbers intact', () => {
  const took = inTurn(3, 4.5, 12, 7)
  const differs = recorded(() => `{"took":${took()},"id":12345678901234567890,"price":1.50,"tags":["a","b"],"e":{}}`)
  const same = '{\n "tags": ["\\u0061", "b"], "e": {}, "price": 1.5, "id": 12345678901234567890, "took": 9\n}\n'
  expect(differs(() => same)).toBeUndefined()
  expect(differs(() => same.replace('1.5', '"1.5"'))).toBe(
    'stdout:\n  expected: $.price = 1.5\n  actual:   $.price = "1.5"',
  )
  const edits = [
    ['890', '891', actual('$.id = 12345678911234567890')],
    [': 9', ': "9"', actual('$.took = "9"')],
    [': 9', ': null', actual('$.took = null')],
    ['{}', '[]', actual('$.e = []')],
    ['"e": {},', '', `expected: $.e = {}${actual('(no such line)')}`],
    ['"b"', '"b", "c"', actual('$.tags[2] = "c"')],
  ]
  for (const [from, to, shown] of edits) expect(differs(() => same.replace(from, to))).toContain(shown)
})

test("a user's mask hides its group or its path, and no more", () => {
  const text = recorded(() => 'host alpha, load 3\n', ['host (\\w+)'])
  expect(text(() => 'host beta, load 3\n')).toBeUndefined()
  expect(text(() => 'host beta, load 4\n')).toContain(actual('host <masked>, load 4'))
  const json = recorded(() => '{"rows":[{"by":"a","n":1}]}', ['$..by'])
  expect(json(() => '{"rows":[{"by":"b","n":1}]}')).toBeUndefined()
  const wrongRows = [
    ['"by":5,"n":1', '$.rows[0].by = <masked> number'],
    ['"by":null,"n":1', '$.rows[0].by = null'],
    ['"n":1', '(no such line)'],
    ['"by":"a","n":2', '$.rows[0].n = 2'],
  ]
  for (const [row, shown] of wrongRows) expect(json(() => `{"rows":[{${row}}]}`)).toContain(actual(shown))
})

test.for([
  ['an outcome left to chance', inTurn('status ok\n', 'status failed\n'), 'take turns'],
  ['lines in any order', inTurn('ant\nbee\ncat\n', 'bee\ncat\nant\n', 'cat\nant\nbee\n'), 'change places'],
  ['numbers in any order', inTurn('[1,2,3]', '[2,3,1]', '[3,1,2]'), 'change places'],
  ['lines that come and go', inTurn('a\n', 'a\nb\n'), '1 or 2 lines'],
  ['binary data that varies', () => `\0${randomUUID()}`, 'changes from run to run'],
])('%s is refused, not masked', ([, program, message]) => {
  expect(() => recorded(program)).toThrow(message)
})

test('binary, huge and nearly invisible differences show', () => {
  expect(recorded(() => '\0a')(() => '\0b')).toContain('2 bytes of binary data')
  const huge = 'x'.repeat(2_100_000)
  expect(recorded(() => `a${huge}`)(() => `b${huge}`)).toContain('SHA-256')
  const differs = recorded(() => 'a\n')
  expect(differs(() => 'a\r\n')).toContain('a\\r')
  expect(differs(() => 'a \n')).toContain('a (end of line)')
  expect(differs(() => 'a')).toContain('(no newline at the end)')
  const wide = (end) => () => `${randomUUID()} ${'word '.repeat(20_000)}${end}\n`
  expect(recorded(wide('yes'))(wide('no'))).toMatch(/….*word yes\n.*word no$/)
})

test.for([
  [true, (now) => `${randomUUID()} ${iso(now)} ${Math.random()} done\n`],
  [true, (now) => `id: ${randomUUID()}\nmade at: ${iso(now)}\n`],
  [true, (now) => JSON.stringify({ id: randomUUID(), at: now })],
  [true, () => 'total is 70\n', ['.+']],
  [false, (now) => JSON.stringify({ id: randomUUID(), at: now, total: 70 })],
  [false, (now) => `${iso(now)} ${randomUUID()} total 70\n`],
  [false, (now) => `${noise["Python's logging"](now)} ${randomUUID()} total 70\n`],
])('mostly masked: %s, %#', ([isRefused, program, masks]) => {
  const { cases, observed } = recorded(program, masks)
  const assertion = expect(() => refuseMostlyMasked(cases, observed))
  ;(isRefused ? assertion : assertion.not).toThrow('mostly masked')
})
