import { expect, test } from 'vitest'
import { createAppMask, loginIn, passwordsIn } from '../../src/qa/secrets.js'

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
