// An agent shares the machine's network, and any web page can send a request to loopback. Only the secret tells the user from them.

import { createHash, randomBytes, timingSafeEqual } from 'node:crypto'
import type { HttpBindings } from '@hono/node-server'
import type { HonoRequest, MiddlewareHandler } from 'hono'
import { isFromOtherUser } from './peer-user.js'

/** Any port, since SSH and editors forward ours from another. Any other name may be one that a stranger points at loopback. */
const localHost = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/

const ticketLifeMs = 60_000

const headers = {
  'Cache-Control': 'no-store',
  'Content-Security-Policy': "frame-ancestors 'none'",
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
}

/** The same for every failure, so that it tells nothing. */
export const refusal = (): Response => new Response(null, { status: 403, headers })

/** Who may use one server. The secret is kept only in memory, and is of no use to a later server. */
export class ReviewAccess {
  readonly secret = createSecret()
  private ticket?: { text: string; expiresAt: number }

  /** Stands for the secret once, and for a minute, so that it may be among a program's arguments. */
  issueTicket(): string {
    this.ticket = { text: createSecret(), expiresAt: Date.now() + ticketLifeMs }
    return this.ticket.text
  }

  readonly guard: MiddlewareHandler<{ Bindings: HttpBindings }> = async (c, next) => {
    const [, given = '', rest] = new URL(c.req.url).pathname.split('/')
    const host = c.req.header('host') ?? ''
    if (!localHost.test(host)) return refusal()
    const isRead = c.req.method === 'GET' || c.req.method === 'HEAD'
    const toPage = () => new Response(null, { status: 303, headers: { ...headers, Location: `/${this.secret}/` } })
    if (c.req.method === 'GET' && this.isTicket(given) && !isFromOtherUser(c.env.incoming.socket)) {
      this.ticket = undefined
      return toPage()
    }
    if (!isSame(given, this.secret) || !(isRead ? isOwnRead(c.req, host) : isOwnWrite(c.req, host))) return refusal()
    // The page's requests are relative, so its address must end in a slash.
    if (rest === undefined) return toPage()
    await next()
    for (const [name, value] of Object.entries(headers)) c.res.headers.set(name, value)
    return c.res
  }

  private isTicket(given: string): boolean {
    return this.ticket !== undefined && Date.now() < this.ticket.expiresAt && isSame(given, this.ticket.text)
  }
}

/** A link may lead to the page from anywhere, but no other page may load a part of it. */
function isOwnRead(request: HonoRequest, host: string): boolean {
  const [origin, site] = [request.header('origin'), request.header('sec-fetch-site')]
  if (origin !== undefined && origin !== `http://${host}`) return false
  return site === undefined || site === 'same-origin' || request.header('sec-fetch-dest') === 'document'
}

function isOwnWrite(request: HonoRequest, host: string): boolean {
  return (
    request.header('origin') === `http://${host}` &&
    (request.header('sec-fetch-site') ?? 'same-origin') === 'same-origin' &&
    /^application\/json\s*(;|$)/i.test(request.header('content-type') ?? '')
  )
}

const createSecret = () => randomBytes(24).toString('hex')

function isSame(given: string, expected: string): boolean {
  const digest = (text: string) => createHash('sha256').update(text).digest()
  return timingSafeEqual(digest(given), digest(expected))
}
