import { runInNewContext } from 'node:vm'
import { describe, expect, test } from 'vitest'
import { isInside, pathOf, urlOf } from '../../src/qa/app.js'
import { stepsOf } from '../../src/qa/candidates.js'
import { leakedValueFaults, sourceWords } from '../../src/qa/faults/leaked-values.js'
import { createApp, readQaInput } from '../../src/qa/inputs.js'
import { patternOf } from '../../src/qa/marks.js'
import { resolveAssertion } from '../../src/qa/models/tools.js'
import { OutFolder } from '../../src/qa/output/folder.js'
import { playwrightTest } from '../../src/qa/output/playwright-test.js'
import { textPattern } from '../../src/qa/replay/assertion.js'
import { shrink } from '../../src/qa/replay/shrink.js'
import { createAppMask, loginIn, passwordsIn } from '../../src/qa/secrets.js'
import { makeFolder } from '../support/files.js'

describe('a word such as "undefined"', () => {
  /** `source` is what the server sent, which by default is the line itself. */
  const isBug = (line, { source = `<p>${line}</p>`, text = line, ...place } = {}) =>
    leakedValueFaults([{ line, shape: 'p', row: '', isQuoted: false, isTerm: false, ...place }], {
      text,
      sources: sourceWords(source),
    }).some(({ doubt }) => !doubt)

  test.each([
    'Total: $NaN',
    'Origin: undefined',
    'Hello, undefined!',
    'NaN% done',
    'NaN days ago',
    'Posted by undefined',
    'Last seen by undefined in March.',
    'You have undefined new messages',
    'undefined',
    'Tags: [object Object]',
    'Due: Invalid Date',
    'Page 1 of NaN',
  ])('is a bug in the place of a value: %s', (line) => expect(isBug(line)).toBe(true))

  test.each([
    'The behaviour is undefined.',
    'Avoid undefined behaviour',
    'undefined behaviour is the cause of many crashes',
    'What does NaN mean?',
    'Warning: undefined terms are ignored in the search',
    'It printed "undefined" again',
    'NaNoWriMo starts in November',
    'Undefined',
    'Why does my page show [object Object]?',
  ])('is no bug in a sentence: %s', (line) => expect(isBug(line)).toBe(false))

  test('is no bug in code, as a heading, or on a page about programming', () => {
    expect(isBug('Result: undefined', { isQuoted: true })).toBe(false)
    expect(isBug('undefined', { isTerm: true })).toBe(false)
    expect(isBug('Returns: undefined', { text: 'JavaScript: typeof\nReturns: undefined' })).toBe(false)
  })

  test('is a bug in any sentence if a script put it there, and not if it came as data', () => {
    const line = 'Your order of undefined is on its way'
    expect(isBug(line, { source: "text = 'Your order of ' + name + ' is on its way'" })).toBe(true)
    expect(isBug(line, { source: "help = 'It is never <code>undefined</code>.'" })).toBe(true)
    expect(isBug(line, { source: JSON.stringify({ line }) })).toBe(false)
    expect(isBug(line, { source: '{"name":"undefined"}' })).toBe(false)
  })
})

test.each([
  ['Total: 7', 'total:\n7 items', true],
  ['Total: 7', 'Total: 70', false],
  ['Total: 7', 'Total: 7.50', false],
  ['7', '-7', false],
  ['$5', '-$5', false],
  ['5.00', '$15.00', false],
  ['1 item', '1 items', false],
  ['paid', 'Unpaid', false],
  ['оплачен', 'Неоплачен', false],
  ['élu', 'réélu', false],
  ['Caf', 'Café', false],
  ['été', 'Un ÉTÉ chaud', true],
  ['保存', '已保存成功', true],
  ['a-b/c', 'a-b/c', true],
  ['(a+b)?', 'x (a+b)? y', true],
])('the text %j in %j: %s', (wanted, text, isThere) => expect(textPattern(wanted).test(text)).toBe(isThere))

test('junk names the sentences beside it that a replay must not take for it', () => {
  const lines = ['Last seen by undefined in March.', 'Her age is undefined in our records.']
  const places = lines.map((line) => ({ line, shape: 'p', row: '' }))
  const faults = leakedValueFaults(places, { text: lines.join('\n'), sources: sourceWords(lines.join(' ')) })
  expect(faults.map(({ except }) => except)).toEqual([[lines[1]], undefined])
})

test('a path leads to the same page wherever the app is served', () => {
  const [here, there] = ['http://a.test/shop/?v=1', 'http://b.test:81/twin/'].map((url) => ({ url, origins: [] }))
  const moved = (url) => urlOf(there, pathOf(here, url))
  expect(moved('http://a.test/shop/?v=1')).toBe('http://b.test:81/twin/')
  expect(moved('http://a.test/shop/?v=1#/done')).toBe('http://b.test:81/twin/#/done')
  expect(moved('http://a.test/shop/cart?x=1')).toBe('http://b.test:81/twin/cart?x=1')
  expect(moved('http://a.test/help')).toBe('http://b.test:81/help')
  expect(['http://a.test:8080/', 'https://a.test/', 'file:///x'].some((url) => isInside(here, url))).toBe(false)
})

test('shrinking keeps only the legs that the bug needs, and opens the page of one that is cut off', async () => {
  const legs = [...'abcdefg'].map((name, index) => ({
    steps: [{ do: 'click', target: { text: name } }],
    from: `./${index}`,
    to: `./${index + 1}`,
    isNeeded: name === 'g',
  }))
  const shows = async (some) => some.includes(legs[4])
  const kept = await shrink(legs, shows, { mayOpen: true })
  expect(stepsOf(kept).map((step) => step.path ?? step.target.text)).toEqual(['./4', 'e', './6', 'g'])
  expect(await shrink(legs, async () => false, { mayOpen: true })).toBeUndefined()
})

test.each([
  ['User: ann\nPassword: s3cret!', { user: 'ann', password: 's3cret!' }],
  ['Log in as `ann` with the password `two words`.', { user: 'ann', password: 'two words' }],
  ['Use email: a@b.test, password: hunter2.', { user: 'a@b.test', password: 'hunter2' }],
  ['- **Username:** ann\n- **Password:** hunter2', { user: 'ann', password: 'hunter2' }],
  ['- Email: required\n- Password: required', {}],
  ['A password is required.\nPassword: at least 8 characters', {}],
])('the login in %j', (text, login) => expect(loginIn(text)).toEqual(login))

test('every password in the requirements is masked', () => {
  const requirements = 'Log in with password hunter2. The admin password is s3cret! and a password is required.'
  expect(createAppMask({ secrets: passwordsIn(requirements) })(requirements)).toBe(
    'Log in with password [secret]. The admin password is [secret] and a password is required.',
  )
})

test('a password is masked in each form that it travels in', () => {
  const password = 'a "b" & ü'
  const forms = [
    JSON.stringify({ password }),
    new URLSearchParams({ password }),
    encodeURIComponent(password),
    'a &quot;b&#x22; &#38; &uuml;',
  ]
  expect(forms.map((form) => createAppMask({ password })(`${form}`))).toEqual([
    '{"password":"[secret]"}',
    'password=[secret]',
    '[secret]',
    '[secret]',
  ])
})

test.each([
  ['100%', '100%'],
  ['a%20b', 'a b'],
])('the password %s in an address is %j', (typed, password) => {
  expect(createApp(`http://ann:${typed}@a.test/`, {})).toMatchObject({ url: 'http://a.test/', user: 'ann', password })
})

test('a file with no end is refused', () => {
  expect(() => readQaInput('/dev/zero', 'a text file')).toThrow(/larger than 10 MB.*Name a text file/)
})

test('runs that start together write to folders of their own', () => {
  const root = makeFolder()
  const paths = [new OutFolder(root), new OutFolder(root)].map((out) => out.write('replay.json', ''))
  expect(paths).toEqual([`${root}/run-1/replay.json`, `${root}/run-2/replay.json`])
})

test('a tester cannot assert a blank, which every page shows', async () => {
  await expect(resolveAssertion({}, { that: 'shows', text: ' ' })).rejects.toThrow('"shows" needs text')
})

test('an exported test sees an error whose message holds an address', () => {
  const message = 'Error: no answer from http://a.test:3000/api/7'
  const assertion = { that: 'no-fault', kind: 'error', key: patternOf(message) }
  const code = playwrightTest({ title: 'A', device: 'desktop', steps: [], assertion }, 'http://a.test/')
  const [, matching] = /expect\((errors.*)\)\.toEqual/.exec(code)
  expect(runInNewContext(matching, { errors: [message, 'Error: other'] })).toEqual([message])
})
