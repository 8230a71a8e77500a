import { Hono } from 'hono'
import { readChange } from '../report/index.js'
import type { ReviewContext } from './context.js'
import { streamEvents } from './events.js'
import { putNote, readNotes } from './notes/index.js'
import { renderBody, renderPage } from './page.js'

/** Everything behind the secret. A path here is relative to the page's address. */
export function reviewRoutes(review: ReviewContext): Hono {
  const app = new Hono()
  const body = review.cached(() => renderBody(review))
  app.get('/', async (c) => c.html(renderPage(review, await body())))
  app.get('/body', async (c) => c.html((await body()).source))
  app.get('/events', (c) => streamEvents(c, review))
  app.get('/diffs/:key', async (c) => {
    const change = await readChange(review.model(), c.req.param('key'))
    return change ? c.json(change) : c.notFound()
  })
  app.get('/notes', (c) => c.json(readNotes(review.notesFolder)))
  app.put('/notes/*', async (c) => {
    const status = putNote(review.notesFolder, c.req.path.slice('/notes/'.length), await c.req.json())
    return c.body(null, status)
  })
  return app
}
