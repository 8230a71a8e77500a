import type { Context } from 'hono'
import { streamSSE } from 'hono/streaming'
import { activityPanel } from '../report/index.js'
import { tryOrUndefined } from '../support/index.js'
import type { ReviewContext } from './context.js'

const pollMs = 250
const pollsPerActivity = 4

/**
 * Tells a page when to fetch its body again, and what a live run is doing. It polls, since a killed run changes no file,
 * and only while the page listens. The first event is always `changed`: the run may have moved on since the page was made.
 */
export function streamEvents(c: Context, review: ReviewContext, waitMs: number): Response {
  return streamSSE(c, async (stream) => {
    await stream.sleep(waitMs)
    let sent: string | undefined
    for (let poll = 0; !stream.aborted; poll++) {
      const version = review.version()
      if (version !== sent) await stream.writeSSE({ event: 'changed', data: 'body' })
      sent = version
      const panel =
        poll % pollsPerActivity === 0 && review.isLive && tryOrUndefined(() => activityPanel(review.model()))
      if (panel) await stream.writeSSE({ event: 'activity', data: JSON.stringify(panel.source) })
      await stream.sleep(pollMs)
    }
  })
}
