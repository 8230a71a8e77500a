import { Interrupted } from '../../support/index.js'
import type { QaApp } from '../app.js'
import { BrowserPool } from './browser-pool.js'
import { newPaces } from './settle.js'

/** An app, and the means to visit it. */
export interface QaSession {
  app: QaApp
  fleet: BrowserPool
  paces: ReturnType<typeof newPaces>
}

/**
 * Lends a lab, whose browsers close when `signal` aborts or `use` ends. A browser may die of a busy machine, which says
 * nothing of the app, so `use` is then started over, once.
 */
export async function withQaSession<T>(
  app: QaApp,
  browsers: string[],
  signal: AbortSignal | undefined,
  use: (lab: QaSession) => Promise<T>,
  mayStartOver = true,
): Promise<T> {
  const fleet = await BrowserPool.start(browsers)
  const close = () => void fleet.close()
  signal?.addEventListener('abort', close)
  try {
    if (signal?.aborted) throw new Interrupted()
    return await use({ app, fleet, paces: newPaces() })
  } catch (error) {
    if (signal?.aborted) throw new Interrupted()
    if (!mayStartOver || !fleet.hasLostBrowser) throw error
  } finally {
    signal?.removeEventListener('abort', close)
    await fleet.close()
  }
  return withQaSession(app, browsers, signal, use, false)
}
