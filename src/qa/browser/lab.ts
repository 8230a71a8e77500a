import { Interrupted } from '../../support/errors.js'
import type { App } from '../app.js'
import { Fleet } from './fleet.js'
import { newPaces } from './settle.js'

/** An app, and the means to visit it. */
export interface Lab {
  app: App
  fleet: Fleet
  paces: ReturnType<typeof newPaces>
}

/**
 * Lends a lab, whose browsers close when `signal` aborts or `use` ends. A browser may die of a busy machine, which says
 * nothing of the app, so `use` is then started over, once.
 */
export async function withLab<T>(
  app: App,
  browsers: string[],
  signal: AbortSignal | undefined,
  use: (lab: Lab) => Promise<T>,
  mayStartOver = true,
): Promise<T> {
  const fleet = await Fleet.start(browsers)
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
  return withLab(app, browsers, signal, use, false)
}
