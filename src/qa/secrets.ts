import { createSecretMask, type SecretMask } from '../store/index.js'
import type { QaApp } from './app.js'

/** Matches a password however pages, addresses and JSON escape its punctuation. */
function spellingsOf(password: string): RegExp {
  const parts = [...password].map((character) => {
    if (/[a-z\d]/i.test(character)) return character
    const plain = `\\u{${character.codePointAt(0)?.toString(16)}}`
    const inAddress = [...Buffer.from(character)].map(() => '%[\\dA-Fa-f]{2}').join('')
    return `(?:&#?\\w{2,8};|${inAddress}|(?:\\\\{1,4}u[\\dA-Fa-f]{4}){1,2}|\\\\{0,7}${plain}${character === ' ' ? '|\\+' : ''})`
  })
  return new RegExp(parts.join(''), 'gu')
}

/** Masks the app's passwords, the tokens of its login, and `more` tokens. */
export function createAppMask({ user = '', password, secrets = [], saved }: QaApp, more: string[] = []): SecretMask {
  const stored = (saved?.origins ?? [])
    .flatMap(({ localStorage }) => localStorage)
    .filter(({ name }) => /token|auth|session|key|jwt/i.test(name))
  const tokens = [...[...(saved?.cookies ?? []), ...stored].map(({ value }) => value), ...more]
  const basic = password ? [Buffer.from(`${user}:${password}`).toString('base64')] : []
  const maskTokens = createSecretMask([...basic, ...tokens.filter((token) => token.length >= 12)])
  const passwords = [...(password ? [password] : []), ...secrets].sort((a, b) => b.length - a.length).map(spellingsOf)
  return (text) => passwords.reduce((masked, pattern) => masked.replace(pattern, '[secret]'), maskTokens(text))
}

/** A login that the requirements spell out, such as "user: ann, password: s3cret". */
export function loginIn(requirements: string): Pick<QaApp, 'user' | 'password'> {
  const said = (name: string) => {
    const [, , quoted, bare] =
      new RegExp(
        `\\b(?:${name})\\**(?:(?: is| of|\\s*[:=]\\**)? +([\`"'])(.+?)\\1|\\s*[:=]\\**[ \\t]*(\\S+?)[.,;)]?(?=$|[.,;)] ))`,
        'im',
      ).exec(requirements) ?? []
    return quoted ?? bare
  }
  const password = said('password|passphrase')
  const user = said('user ?name|user|e-?mail|login|in as')
  // "Password: required" describes a form.
  const isGiven = (value: string | undefined) =>
    value !== undefined && !/^(required|optional|text|string|yes|no|hidden)$/i.test(value)
  return isGiven(user) && isGiven(password) ? { user, password } : {}
}

/** All that may be a password in some requirements. Masking a word too many costs little. */
export function passwordsIn(requirements: string): string[] {
  const matches = requirements.matchAll(
    /\bpass(?:word|phrase)\**(?: is| of|\s*[:=]\**)?[ \t]*(?:([`"'])(.+?)\1|(\S+?)[.,;)]?(?=\s|$))/gi,
  )
  return [...matches, ['', '', loginIn(requirements).password]].flatMap(
    ([, , quoted, bare = '']) => quoted ?? (bare.length >= 5 && /[^\p{L}-]/u.test(bare) ? bare : []),
  )
}
