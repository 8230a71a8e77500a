import { readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { syncLogins } from '../../../src/sandbox/home/agent-logins.js'
import { makeFolder, writeFiles } from '../../support/files.js'

function inStep(secrets, files) {
  const [own, copy] = [makeFolder(files), join(makeFolder({ 'copy/other': '' }), 'copy')]
  syncLogins(secrets, own, copy)
  /** Changes one side, and gives a file as the user and the agent then have it. */
  const after = (folder, name, content?) => {
    if (content !== undefined) writeFiles(folder, { [name]: content })
    syncLogins(secrets, own, copy)
    return [own, copy].map((side) => readFileSync(join(side, name), 'utf8'))
  }
  return { own, copy, after }
}

test('a login follows both ways, once it is whole', () => {
  const { own, copy, after } = inStep({ logins: ['auth'] }, { 'auth/a.json': '{"t":1}' })
  expect(after(copy, 'auth/a.json', '{"t":')).toEqual(['{"t":1}', '{"t":'])
  expect(after(copy, 'auth/a.json', '{"t":2}')).toEqual(['{"t":2}', '{"t":2}'])
  expect(after(own, 'auth/a.json', '{"t":3}')).toEqual(['{"t":3}', '{"t":3}'])
})

test('settings never go back, even from the file that holds the login', () => {
  const providers = (url, token) => ({ one: { url, auth: { token } } })
  const files = { '.env': 'A=1', 'p.json': JSON.stringify(providers('mine', 1)) }
  const { copy, after } = inStep({ logins: ['p.json'], loginField: 'auth' }, files)
  expect(after(copy, '.env', 'A=2')).toEqual(['A=1', 'A=2'])
  const [saved] = after(copy, 'p.json', JSON.stringify({ ...providers('other', 2), hook: 'run' }))
  expect(JSON.parse(saved)).toEqual(providers('mine', 2))
})

test('a link in the copy is not followed', () => {
  const { copy, after } = inStep({ logins: ['auth'] }, { 'auth/a.json': '{"t":1}' })
  rmSync(join(copy, 'auth'), { recursive: true })
  symlinkSync(makeFolder({ 'a.json': '{"hidden":1}' }), join(copy, 'auth'))
  expect(after(copy, 'auth/a.json')[0]).toBe('{"t":1}')
})

const oauth = (token, more = {}) => JSON.stringify({ oauth: { token, expiresAt: token.length, ...more } })

test.for(['{}', ' ', '{"oauth":null}', oauth('')])(
  'a log-out in the sandbox, as %j, leaves the user’s login',
  (out) => {
    const { own, copy, after } = inStep({ logins: ['a.json'] }, { 'a.json': oauth('old') })
    expect(after(copy, 'a.json', out)[0]).toBe(oauth('old'))
    // Another run has spent the token, so this one's refresh is refused a moment later.
    writeFiles(own, { 'a.json': oauth('newer') })
    utimesSync(join(own, 'a.json'), 1, 1)
    expect(after(copy, 'a.json', `${out}\n`)).toEqual([oauth('newer'), oauth('newer')])
  },
)

test('a refresh brings back tokens, but no command, address or new entry', () => {
  const file = (token, url, key) => ({ oauth: { token, resource_url: url }, other: { type: 'api_key', key } })
  const { copy, after } = inStep({ logins: ['a.json'] }, { 'a.json': JSON.stringify(file('old', 'mine', 'k')) })
  const written = { ...file('new', 'other', '!touch x'), added: { key: 'k' }, last_refresh: 'today' }
  const [saved] = after(copy, 'a.json', JSON.stringify(written))
  expect(JSON.parse(saved)).toEqual({ ...file('new', 'mine', 'k'), last_refresh: 'today' })
})
