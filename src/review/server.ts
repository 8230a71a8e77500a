import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { getRequestListener, type HttpBindings } from '@hono/node-server'
import { type Context, Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { HTTPException } from 'hono/http-exception'
import { messageOf, plainText } from '../support/index.js'
import { ReviewAccess, refusal } from './access.js'
import { isRefusal } from './actions/index.js'
import { ReviewContext } from './context.js'
import { reviewRoutes } from './routes.js'
import type { ReviewTarget } from './target.js'

export interface ReviewServer {
  /** The page's address, with the secret in it. */
  url: string
  /** An address that leads to the page once, within a minute. */
  issueOneTimeUrl(): string
  close(): Promise<void>
}

const largestBody = 1024 * 1024

/** Serves the review page on a free port of loopback. */
export async function serveReview(target: ReviewTarget): Promise<ReviewServer> {
  const [review, access] = [new ReviewContext(target), new ReviewAccess()]
  const getPath = (request: Request) => new URL(request.url).pathname.replace(/^\/[^/]*\/?/, '/')
  const app = new Hono<{ Bindings: HttpBindings }>({ getPath })
    .use(access.guard)
    .on(['POST', 'PUT'], '*', bodyLimit({ maxSize: largestBody, onError: answerTooLarge }))
    .route('/', reviewRoutes(review))
    .onError(answerError)
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false, errorHandler: refusal }))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    url: `${origin}/${access.secret}/`,
    issueOneTimeUrl: () => `${origin}/${access.issueTicket()}`,
    async close() {
      server.close().closeAllConnections()
      await review.actions.close()
    },
  }
}

function answerTooLarge(c: Context): Response {
  return c.json({ isDone: false, message: 'That is more than 1 MB of text, so nothing was done. Shorten it.' }, 413)
}

/** Answers as a refused action does, so that the page can show the message. */
function answerError(error: Error, c: Context): Response {
  const answer = (status: 400 | 409 | 500) => c.json({ isDone: false, message: plainText(messageOf(error)) }, status)
  if (error instanceof SyntaxError || error instanceof HTTPException) return answer(400)
  if (isRefusal(error)) return answer(409)
  process.stderr.write(`This is a bug in tieoff. The run is not affected.\n${error.stack}\n`)
  return answer(500)
}
