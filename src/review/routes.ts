import { Hono } from 'hono'
import { plainStyle, readSubject } from '../report/index.js'
import type { ReviewContext } from './context.js'
import { streamEvents } from './events.js'

/** Everything behind the secret. A path here is relative to the page's address. */
export function reviewRoutes(review: ReviewContext): Hono {
  const app = new Hono()
  const page = review.cached(async () => (await readSubject(review.model().folder)).render('html', plainStyle))
  app.get('/', async (c) => c.html(await page()))
  app.get('/body', async (c) => c.html(/<main>(.*)<\/main>/s.exec(await page())?.[1] ?? ''))
  app.get('/events', (c) => streamEvents(c, review))
  return app
}
