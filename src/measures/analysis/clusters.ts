import type { IntervalScope } from '../results.js'
import type { Bootstrap } from '../statistics/bootstrap.js'
import { Estimator } from '../statistics/estimator.js'

export interface ClusterKeys {
  repository: string
  chain: string
  attemptId: string
}

/** How to resample some attempts. */
export interface Clusters {
  scope: IntervalScope
  overAttempts: Estimator<ClusterKeys>
  /** For figures that pool the attempts at a chain, which therefore cannot be drawn apart. */
  overChains: Estimator<ClusterKeys>
}

/** Repositories are what is resampled, unless there is only one. */
export function chooseClusters(attempts: ClusterKeys[], bootstrap: Bootstrap): Clusters {
  const by = (key: keyof ClusterKeys) => new Estimator<ClusterKeys>((item) => item[key], bootstrap)
  if (new Set(attempts.map(({ repository }) => repository)).size > 1) {
    return { scope: 'repositories', overAttempts: by('repository'), overChains: by('repository') }
  }
  return { scope: 'these chains only', overAttempts: by('attemptId'), overChains: by('chain') }
}
