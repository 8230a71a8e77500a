import { unescape as decodePart } from 'node:querystring'
import { z } from 'zod'
import { outputOf, runProcess } from '../sandbox/index.js'
import {
  CannotRunError,
  clipStart,
  codeOf,
  decodeText,
  InputError,
  inputLimits,
  messageOf,
  readOrRefuse,
} from '../support/index.js'
import type { QaApp, SavedLogin } from './app.js'
import { type QaReplay, replaySchema } from './replay/format.js'

/** How to reach an app and get into it. */
export interface AppOptions {
  origins?: string[]
  user?: string
  /** Default: `TIEOFF_QA_PASSWORD`. */
  password?: string
  /** The path of a Playwright storage state. */
  login?: string
  /** A shell command that puts the app's data back. */
  reset?: string
  signal?: AbortSignal
}

export function readQaInput(path: string, what: string, limit = inputLimits.typedBytes): string {
  try {
    return decodeText(readOrRefuse(path, limit, `Name ${what}.`))
  } catch (error) {
    if (error instanceof InputError) throw error
    const fault =
      { ENOENT: 'does not exist', EISDIR: 'is a folder' }[codeOf(error) ?? ''] ?? `cannot be read: ${messageOf(error)}`
    throw new InputError(`${path} ${fault}. Name ${what}.`)
  }
}

function readData<T>(path: string, schema: z.ZodType<T>, what: string): T {
  // A saved login may hold a whole database of the browser's.
  const text = readQaInput(path, what, inputLimits.reportBytes)
  try {
    return schema.parse(JSON.parse(text))
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : []
    const fault = issue ? `${issue.path.join('.') || 'its top level'}: ${issue.message}` : 'it is not JSON'
    throw new InputError(`${path} cannot be used (${fault}). Name ${what}.`)
  }
}

export const readReplay = (path: string): QaReplay =>
  readData(path, replaySchema, 'a replay.json that `tieoff qa` wrote')

const pair = z.object({ name: z.string(), value: z.string() })
const savedLogin = z.object({
  cookies: z.array(z.looseObject({ ...pair.shape, domain: z.string(), path: z.string().default('/') })),
  origins: z.array(z.looseObject({ origin: z.string(), localStorage: z.array(pair) })).default([]),
})

const readLogin = (path: string) => readData(path, savedLogin, 'a storage state that Playwright saved') as SavedLogin

export function parseWebAddress(typed: string): URL {
  const whole = /^[\w.-]+:\d+(\/|$)|^localhost(\/|$)/.test(typed) ? `http://${typed}` : typed
  if (/^https?:\/\//i.test(whole) && URL.canParse(whole)) return new URL(whole)
  throw new InputError(
    `"${typed.replace(/\/\/.*@/, '//')}" is not a web address. Give one such as http://localhost:3000.`,
  )
}

export function createApp(typed: string, options: AppOptions): QaApp {
  const url = parseWebAddress(typed)
  // A password may hold a `%` that begins no escape, at which `decodeURIComponent` would throw.
  const user = options.user ?? (decodePart(url.username) || undefined)
  const password = options.password ?? (decodePart(url.password) || process.env.TIEOFF_QA_PASSWORD || undefined)
  if (user !== undefined && password === undefined)
    throw new InputError(`There is no password for ${user}. Put it in the variable TIEOFF_QA_PASSWORD.`)
  Object.assign(url, { username: '', password: '' })
  const { login, reset, signal } = options
  return {
    url: url.href,
    origins: (options.origins ?? []).map((origin) => parseWebAddress(origin).origin),
    user,
    password,
    saved: login === undefined ? undefined : readLogin(login),
    reset: reset === undefined ? undefined : () => runReset(reset, signal),
  }
}

async function runReset(command: string, signal: AbortSignal | undefined): Promise<void> {
  const env = process.env as Record<string, string>
  const argv = ['/bin/sh', '-c', command]
  const exit = await runProcess({ argv, cwd: process.cwd(), env, signal, timeoutMs: 300_000 })
  if (exit.code !== 0)
    throw new CannotRunError(
      `The reset command ${exit.ended ?? `exited with ${exit.code}`}. ${clipStart(outputOf(exit), 500)}`.trim(),
    )
}
