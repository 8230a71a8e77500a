import type { Files } from '../store/index.js'
import { PreparedTree, type TestEnvironment } from '../test-environment/index.js'
import type { AuditedChange } from './change/change.js'
import { withWatchdog } from './runs/watchdog.js'

/** Where, and for how long, an audit may work. */
export interface AuditContext {
  environment: TestEnvironment
  change: AuditedChange
  jobs: number
  began: number
  budgetMs: number
  /** Reports what is running just now. */
  show(activity: string): void
}

/** The time by which this share of the budget is spent. */
export function deadlineOf({ began, budgetMs }: AuditContext, share: number): number {
  return began + budgetMs * share
}

/** Every tree runs on the dependencies of the one under audit. */
export function prepareAuditTree({ environment, change }: AuditContext, files: Files, limitMs: number): PreparedTree {
  const runtime = { ...environment.runtime, sandbox: withWatchdog(environment.runtime.sandbox) }
  return new PreparedTree({ ...environment, runtime }, change.files, files, limitMs)
}
