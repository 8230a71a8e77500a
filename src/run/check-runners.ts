// What the engine and grading need of the tools above them. Each tool is loaded only when a plan asks for it.
import type { Adviser } from '../engine/index.js'
import type { CheckRunners } from '../grading/index.js'

export const checkRunners: CheckRunners = {
  baseline: async () => (await import('../baseline/index.js')).baselineRunner,
  qa: async () => (await import('../qa/index.js')).qaRunner,
}

export const adviser: Adviser = async (...args) => (await import('../audit/index.js')).auditStep(...args)
