import type { ServiceFailure, ServiceInstance, Services } from '../environment/index.js'

/** A service as a judge sees it, until the stage is left. */
export interface RunningService {
  /** Reaches it from tieoff's own process, and from a browser outside the sandbox. A reset does not change it. */
  url: string
  /** Why it is not up, if it is not. */
  readonly failure: ServiceFailure | undefined
  /** The end of all that it has printed since it last started. */
  log(): string
  /** Makes the tree and all services as they were when the stage was entered. Look at `failure` afterwards. */
  reset(): Promise<void>
}

export function served(services: Services, instance: ServiceInstance, reset: () => Promise<void>): RunningService {
  return {
    url: services.expose(instance),
    get failure() {
      return instance.failure ?? instance.crash
    },
    log: () => instance.log,
    reset,
  }
}
