import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { tryOrUndefined } from '../../support/index.js'

const jsonObject = z.record(z.string(), z.unknown())
const parseObject = (content: Buffer) => tryOrUndefined(() => jsonObject.parse(JSON.parse(content.toString())))

const tokenField = /token|expir|refresh/i
/** These say where a token is sent or what is run, which no refresh changes. */
const settingField = /(url|uri|endpoint|host|domain|command)s?$|^(type|env|args)$/i

/**
 * What the user's login file is to hold, given the agent's copy. A half-written copy and a log-out change nothing.
 * With `field`, only what lies in fields of that name is taken.
 */
export function takeLogin(own: Buffer, used: Buffer, field: string | undefined): Buffer {
  const [old, fresh] = [parseObject(own), parseObject(used)]
  if (!old) return field || used.toString().trim() === '' ? own : used
  const merged = withRefreshed(old, fresh, field)
  if (isDeepStrictEqual(merged, old)) return own
  return isDeepStrictEqual(merged, fresh) ? used : Buffer.from(`${JSON.stringify(merged, null, 2)}\n`)
}

function withRefreshed(old: unknown, fresh: unknown, field: string | undefined): unknown {
  const [from, to] = [jsonObject.safeParse(fresh).data, jsonObject.safeParse(old).data]
  if (!from || !to) return !field && !from && !to && isLoginValue(fresh) ? fresh : old
  const keys = [...Object.keys(to), ...Object.keys(from).filter((key) => tokenField.test(key))]
  const take = (key: string) =>
    settingField.test(key) ? to[key] : withRefreshed(to[key], from[key], key === field ? undefined : field)
  return Object.fromEntries(keys.map((key) => [key, take(key)]).filter(([, value]) => value !== undefined))
}

/** An agent whose refresh was refused blanks its tokens. pi runs a key that begins with `!` as a command. */
function isLoginValue(value: unknown): boolean {
  return Boolean(value) && !/^\s*!/.test(String(value))
}
