import type { Context } from 'hono'
import { streamSSE } from 'hono/streaming'
import type { ReviewContext } from './context.js'

const pollMs = 250

/**
 * Tells a page when to fetch its body again. It polls, since a killed run changes no file, and only while a page listens.
 * The first event is always `changed`: the run may have moved on since the page was made, or while it was cut off.
 */
export function streamEvents(c: Context, review: ReviewContext): Response {
  return streamSSE(c, async (stream) => {
    let sent: string | undefined
    while (!stream.aborted) {
      const version = review.version()
      if (version !== sent) await stream.writeSSE({ event: 'changed', data: 'body' })
      sent = version
      await stream.sleep(pollMs)
    }
  })
}
