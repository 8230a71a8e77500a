import { findAppService } from '../../environment/index.js'
import type { CheckContext } from '../../grading/index.js'
import { CannotRunError } from '../../support/index.js'
import type { QaApp } from '../app.js'
import { createApp } from '../inputs.js'

export interface ServedApp {
  app: QaApp
  /** Why it did not start, or has stopped at any time since. */
  failure(): string | undefined
}

/** Starts the plan's app on the tree being checked. */
export async function serveApp({ chain: { settings }, tree }: CheckContext): Promise<ServedApp> {
  const { service = findAppService(settings.services), path = '/', user, origins = [] } = settings.qa ?? {}
  if (service === undefined) throw new CannotRunError('A qa: check needs the app among the plan\'s "services".')
  const isFresh = !tree.isUsed
  const served = await tree.serve(service)
  const others = await Promise.all(Object.keys(settings.services).map((name) => tree.serve(name)))
  // A reset starts a crashed app again, which must not hide that it crashed.
  let crash = served.failure
  const reset = async () => {
    crash ??= served.failure
    await served.reset()
  }
  const url = served.url + (path.startsWith('/') ? path : `/${path}`)
  return {
    app: { ...createApp(url, { user, origins: [...origins, ...others.map((other) => other.url)] }), reset, isFresh },
    failure: () => (crash ?? served.failure)?.message,
  }
}
