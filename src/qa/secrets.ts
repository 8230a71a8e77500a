import { type Mask, maskOf } from '../store/secrets.js'
import type { App } from './app.js'

/** A password in each form that it takes in pages, requests and traces. */
function formsOf({ user = '', password }: Pick<App, 'user' | 'password'>): string[] {
  if (!password) return []
  const escaped = (text: string) => JSON.stringify(text).slice(1, -1)
  const html = password
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll('"', '&quot;')
  const inForm = new URLSearchParams({ p: password }).toString().slice(2)
  const basic = Buffer.from(`${user}:${password}`).toString('base64')
  return [password, escaped(password), escaped(escaped(password)), html, encodeURIComponent(password), inForm, basic]
}

/** Masks the app's passwords, the tokens of its login, and `more` tokens. */
export function maskFor(app: App, more: string[] = []): Mask {
  const { cookies = [], origins = [] } = app.saved ?? {}
  const stored = origins
    .flatMap(({ localStorage }) => localStorage)
    .filter(({ name }) => /token|auth|session|key|jwt/i.test(name))
  const tokens = [...cookies, ...stored].map(({ value }) => value)
  return maskOf([
    ...formsOf(app),
    ...(app.secrets ?? []).flatMap((password) => formsOf({ password })),
    ...[...tokens, ...more].filter((token) => token.length >= 12),
  ])
}
