import { appOf } from '../../environment/services/service.js'
import type { Grader } from '../../grading/assignment.js'
import type { Stage } from '../../grading/stage.js'
import { CannotRunError } from '../../support/errors.js'
import type { App } from '../app.js'
import { appAt } from '../inputs.js'

export interface ServedApp {
  app: App
  /** Why it did not start, or has stopped at any time since. */
  failure(): string | undefined
}

/** The plan's app, as a stage runs it. */
export async function serveApp({ chain: { settings } }: Grader, stage: Stage): Promise<ServedApp> {
  const { service = appOf(settings.services), path = '/', user, origins = [] } = settings.qa ?? {}
  if (service === undefined) throw new CannotRunError('A qa: check needs the app among the plan\'s "services".')
  const isFresh = !stage.isUsed
  const served = await stage.serve(service)
  const others = await Promise.all(Object.keys(settings.services).map((name) => stage.serve(name)))
  // A reset starts a crashed app again, which must not hide that it crashed.
  let crash = served.failure
  const reset = async () => {
    crash ??= served.failure
    await served.reset()
  }
  const url = served.url + (path.startsWith('/') ? path : `/${path}`)
  return {
    app: { ...appAt(url, { user, origins: [...origins, ...others.map((other) => other.url)] }), reset, isFresh },
    failure: () => (crash ?? served.failure)?.message,
  }
}
