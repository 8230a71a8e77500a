import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readHar } from '../../src/baseline/record/har.js'
import { readHttpFile } from '../../src/baseline/record/http-file.js'
import { planLikeness, readBacklog } from '../../src/plan/backlogs/read-backlog.js'
import { parsePlan } from '../../src/plan/read-plan.js'
import { writePlan } from '../../src/plan/write-plan.js'
import { parseDuration } from '../../src/support/duration.js'
import { InputError } from '../../src/support/errors.js'
import { plainText } from '../../src/support/text.js'
import { makeFolder } from '../support/files.js'
import { seeded } from '../support/seeded.js'

const pieces = [
  ...'" , ; : { } [ ] # ## ### - * 1 2 1. 1-2 [x] ``` < > <!-- | \\ / @ = {{ }} {% null true __proto__ constructor é'.split(
    ' ',
  ),
  ...['\n', '\n\n', ' ', '    ', '\t', '[ ] ', 'depends on ', '\ud800', '\u2028'],
]

/** A sound sample after a few edits, as the readers get it: without control characters. */
const damaged = (sample) =>
  fc
    .array(
      fc.tuple(fc.nat(sample.length), fc.nat(6), fc.oneof(fc.constantFrom(...pieces), fc.string({ maxLength: 3 }))),
      { maxLength: 5 },
    )
    .map((edits) =>
      plainText(edits.reduce((text, [at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut), sample)),
    )

/** Sound JSON in which one value is of any other shape. */
const reshaped = (value) =>
  fc.tuple(fc.nat(30), fc.jsonValue({ maxDepth: 1 })).map(([place, other]) => {
    let count = 0
    return JSON.stringify(value, (_, each) => (count++ === place ? other : each))
  })
const json = (value) => fc.oneof(damaged(JSON.stringify(value, null, 1)), reshaped(value))

/** What `read` gives, unless it refuses the file by name. */
function unlessRefused(name, read) {
  try {
    return read()
  } catch (error) {
    if (!(error instanceof InputError && error.message.includes(name))) throw error
  }
}

test.for([
  [
    'list.md',
    damaged('# Work\n\n## Phase 1\n\n- [x] Old\n- [ ] Add a\n  - more\n- [ ] Add b (depends on 2)\n\n1. Third\n'),
  ],
  [
    'headings.md',
    damaged('# Work\n\n## Task 1: Add a\n\nStatus: open\n\n## Task 2: Add b\n\nDepends on: 1\n\n```\ncode\n```\n'),
  ],
  [
    'tasks.md',
    damaged('## Phase 1: Setup\n\n- [ ] T001 Add a\n- [ ] T002 [P] Add b\n- [ ] T003 [P] Add c (depends on T001)\n'),
  ],
  [
    'work.csv',
    damaged(
      'ID,Title,Description,Status,Depends on\n1,Add a,"Two\nlines",Open,\n2,Add b,,Done,1\n3,Add c,,Open,"1, 2"\n',
    ),
  ],
  ['issues.json', json([1, 2].map((number) => ({ number, title: 'Add', body: 'Depends on #1', state: 'OPEN' })))],
  [
    'prd.json',
    json({
      userStories: [1, 2].map((n) => ({
        id: `US-${n}`,
        title: 'Add',
        acceptanceCriteria: ['a'],
        priority: n,
        passes: false,
      })),
    }),
  ],
  [
    'tasks.json',
    json({
      tasks: [1, 2].map((id) => ({
        id,
        title: 'Add',
        dependencies: id > 1 ? [1] : [],
        subtasks: [{ id: 1, title: 'Part' }],
      })),
    }),
  ],
])('a damaged %s is refused by name, or makes a plan with the same requests', ([name, texts]) => {
  const root = makeFolder()
  let read = 0
  const property = fc.property(texts, (text) => {
    planLikeness(text, name)
    const work = unlessRefused(name, () => readBacklog(text, name, root))
    if (!work) return
    read++
    const { chain, problems } = parsePlan(writePlan(work.title, {}, work.steps), `${root}/CHAIN.md`, root)
    // A backlog may hold a cycle or an empty task, and the plan's reader says so.
    const errors = problems.filter(({ severity }) => severity === 'error')
    expect(errors.filter(({ message }) => !/cycle|no request/.test(message))).toEqual([])
    const requests = (steps) => Object.fromEntries(steps.map(({ id, request }) => [id, request]))
    if (errors.length === 0) expect(requests(chain.steps)).toEqual(requests(work.steps))
  })
  fc.assert(property, seeded(60))
  expect(read).toBeGreaterThan(5)
})

const http =
  '@host = http://localhost\n@id = {{host}}\n\n# @name first\nPOST {{host}}/a HTTP/1.1\nAccept: */*\n\n{"a": "{{id}}"}\n\n###\nGET /b/{{first.response.body.id}}\n  ?c=1\n'
const entries = ['/a', '/b/abcd12345'].map((path) => ({
  request: {
    method: 'POST',
    url: `http://localhost${path}`,
    headers: [{ name: 'Accept', value: '*/*' }],
    postData: { text: 'a' },
  },
  response: { content: { mimeType: 'application/json', text: '{"id": "abcd12345"}' } },
}))

test.for([
  ['a.http', readHttpFile, damaged(http)],
  ['a.har', readHar, json({ log: { entries } })],
])('a damaged %s is refused by name, or gives requests for paths of the app', ([name, read, texts]) => {
  const file = `${makeFolder()}/${name}`
  const paths = []
  const property = fc.property(texts, (text) => {
    const found = (unlessRefused(name, () => read(text, file)) ?? []).map(({ path }) => path)
    paths.push(...found)
    return found.every((path) => path.startsWith('/'))
  })
  fc.assert(property, seeded(400))
  expect(paths.length).toBeGreaterThan(50)
})

test('a duration is the sum of its parts, and no text is read as one that a timer cannot keep', () => {
  const units = { ms: 1, s: 1000, sec: 1000, m: 60_000, Minutes: 60_000, h: 3_600_000 }
  const part = fc.tuple(
    fc.integer({ min: 1, max: 99 }),
    fc.constantFrom('', ' '),
    fc.constantFrom(...Object.keys(units)),
  )
  const sums = fc.property(fc.array(part, { minLength: 1, maxLength: 3 }), (parts) => {
    const sum = parts.reduce((total, [amount, , unit]) => total + amount * units[unit], 0)
    return parseDuration(parts.map((each) => each.join('')).join(' ')) === sum
  })
  const texts = fc.string({ unit: fc.constantFrom(...'0199.-+e, smhd', 'Infinity', '99999') })
  const bounds = fc.property(texts, (text) => {
    const read = parseDuration(text)
    return read === undefined || (Number.isInteger(read) && read >= 1 && read < 2 ** 31 && !/[-+,]|\d *$/.test(text))
  })
  for (const property of [sums, bounds]) fc.assert(property, seeded(1000))
})
