import { Hono } from 'hono'
import { z } from 'zod'
import { type ActionResult, readChange, renderPart, reviewActionSchema } from '../report/index.js'
import { tryOrUndefined } from '../support/index.js'
import type { ReviewContext } from './context.js'
import { streamEvents } from './events.js'
import { putNote, readNotes } from './notes/index.js'
import { renderBody, renderPage } from './page.js'

const freshMs = 10_000
/** The first page of a longer run comes without the buttons that are slow to find. Its first refresh brings them. */
const mostStepsAtOnce = 50
/** So long that refresh waits, since the page and the diff that is opened first would queue behind it. */
const briefMs = 1000

/** Everything behind the secret. A path here is relative to the page's address. */
export function reviewRoutes(review: ReviewContext): Hono {
  const app = new Hono()
  let hasRefreshed = false
  const isBrief = () => !hasRefreshed && (tryOrUndefined(() => review.model().steps.length) ?? 0) > mostStepsAtOnce
  const cacheBody = () => review.cached(() => renderBody(review, isBrief()))
  let [body, cachedAt] = [cacheBody(), Date.now()]
  // The first page is made while the browser starts. Its request reports any error.
  setImmediate(() => body().catch(() => {}))
  app.get('/', async (c) => {
    // A reload also takes up what is not watched, such as a commit in a linked worktree.
    if (Date.now() - cachedAt > freshMs) [body, cachedAt] = [cacheBody(), Date.now()]
    return c.html(renderPage(review, await body()))
  })
  app.get('/body', async (c) => {
    if (!hasRefreshed) [hasRefreshed, body] = [true, cacheBody()]
    return c.html((await body()).source)
  })
  app.get('/events', (c) => streamEvents(c, review, isBrief() ? briefMs : 0))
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
