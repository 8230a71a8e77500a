import type { Prices } from '../../store/index.js'

/** How `qa:` checks are run. */
export interface QaSettings {
  /** The service that is the app, where its name does not tell. */
  service?: string
  /** Where to enter it. Default: `/`. */
  path?: string
  /** Each is `provider/model`. */
  models?: string[]
  /** Who to log in as. The password comes from `TIEOFF_QA_PASSWORD`. */
  user?: string
  devices?: ('desktop' | 'tablet' | 'phone')[]
  /** Other origins that pages may reach. */
  origins?: string[]
  /** The limits of one grading. */
  timeoutMs?: number
  budget?: number
  prices?: Prices
}
