import type { CheckRunners } from '../grading/index.js'

/** The kinds of check whose code lies above grading/. Each is loaded only when a plan has such a check. */
export const checkRunners: CheckRunners = {
  baseline: async () => (await import('../baseline/index.js')).baselineRunner,
  qa: async () => (await import('../qa/index.js')).qaRunner,
}
