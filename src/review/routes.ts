import { Hono } from 'hono'
import { z } from 'zod'
import { type ActionResult, readChange, renderPart, reviewActionSchema } from '../report/index.js'
import type { ReviewContext } from './context.js'
import { streamEvents } from './events.js'
import { putNote, readNotes } from './notes/index.js'
import { renderBody, renderPage } from './page.js'

const freshMs = 10_000

/** Everything behind the secret. A path here is relative to the page's address. */
export function reviewRoutes(review: ReviewContext): Hono {
  const app = new Hono()
  const cacheBody = () => review.cached(() => renderBody(review))
  let [body, cachedAt] = [cacheBody(), Date.now()]
  // The first page is made while the browser starts. Its request reports any error.
  setImmediate(() => body().catch(() => {}))
  app.get('/', async (c) => {
    // A reload also takes up what is not watched, such as a commit in a linked worktree.
    if (Date.now() - cachedAt > freshMs) [body, cachedAt] = [cacheBody(), Date.now()]
    return c.html(renderPage(review, await body()))
  })
  app.get('/body', async (c) => c.html((await body()).source))
  app.get('/events', (c) => streamEvents(c, review))
  app.post('/actions', async (c) => {
    const { data, error } = reviewActionSchema.safeParse(await c.req.json())
    if (error) return c.json<ActionResult>({ isDone: false, message: z.prettifyError(error) }, 400)
    const result = await review.actions.perform(data)
    return c.json(result, result.isDone ? 200 : 409)
  })
  app.get('/diffs/:key', async (c) => {
    const change = await readChange(review.model(), c.req.param('key'))
    return change ? c.json(change) : c.notFound()
  })
  app.get('/parts/:name', (c) => {
    const part = renderPart(review.model(), c.req.param('name'))
    return part ? c.html(part.source) : c.notFound()
  })
  app.get('/notes', (c) => c.json(readNotes(review.notesFolder)))
  app.put('/notes/*', async (c) => {
    const status = putNote(review.notesFolder, c.req.path.slice('/notes/'.length), await c.req.json())
    return c.body(null, status)
  })
  return app
}
