import { type Mask, maskOf } from '../store/secrets.js'
import type { App } from './app.js'

/** Matches a password however pages, addresses and JSON escape its punctuation. */
function patternOf(password: string): RegExp {
  const parts = [...password].map((character) => {
    if (/[a-z\d]/i.test(character)) return character
    const plain = `\\u{${character.codePointAt(0)?.toString(16)}}`
    const inAddress = [...Buffer.from(character)].map(() => '%[\\dA-Fa-f]{2}').join('')
    return `(?:&#?\\w{2,8};|${inAddress}|(?:\\\\{1,4}u[\\dA-Fa-f]{4}){1,2}|\\\\{0,7}${plain}${character === ' ' ? '|\\+' : ''})`
  })
  return new RegExp(parts.join(''), 'gu')
}

/** Masks the app's passwords, the tokens of its login, and `more` tokens. */
export function maskFor({ user = '', password, secrets = [], saved }: App, more: string[] = []): Mask {
  const stored = (saved?.origins ?? [])
    .flatMap(({ localStorage }) => localStorage)
    .filter(({ name }) => /token|auth|session|key|jwt/i.test(name))
  const tokens = [...[...(saved?.cookies ?? []), ...stored].map(({ value }) => value), ...more]
  const basic = password ? [Buffer.from(`${user}:${password}`).toString('base64')] : []
  const maskTokens = maskOf([...basic, ...tokens.filter((token) => token.length >= 12)])
  const passwords = [...(password ? [password] : []), ...secrets].sort((a, b) => b.length - a.length).map(patternOf)
  return (text) => passwords.reduce((masked, pattern) => masked.replace(pattern, '[secret]'), maskTokens(text))
}
