import { Interrupted } from '../../support/index.js'
import type { QaApp } from '../app.js'
import { BrowserPool } from './browser-pool.js'
import { newPaces } from './settle.js'

/** An app, and the browsers that visit it. */
export interface QaSession {
  app: QaApp
  pool: BrowserPool
  paces: ReturnType<typeof newPaces>
}

/**
 * Runs `use` in a session, whose browsers close when `signal` aborts or `use` ends. A browser that dies on a busy
 * machine says nothing about the app, so `use` is then started again, once.
 */
export async function withQaSession<T>(
  app: QaApp,
  browsers: string[],
  signal: AbortSignal | undefined,
  use: (session: QaSession) => Promise<T>,
  mayStartOver = true,
): Promise<T> {
  const pool = await BrowserPool.start(browsers)
  const close = () => void pool.close()
  signal?.addEventListener('abort', close)
  try {
    if (signal?.aborted) throw new Interrupted()
    return await use({ app, pool, paces: newPaces() })
  } catch (error) {
    if (signal?.aborted) throw new Interrupted()
    if (!mayStartOver || !pool.hasLostBrowser) throw error
  } finally {
    signal?.removeEventListener('abort', close)
    await pool.close()
  }
  return withQaSession(app, browsers, signal, use, false)
}
