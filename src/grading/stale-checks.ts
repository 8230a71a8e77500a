import type { Check, Step } from '../plan/index.js'
import type { StaleChecks } from '../store/index.js'
import { hashOf } from '../support/index.js'

/** A step with only those checks and sealed files that still hold. */
export function withoutStaleChecks(step: Step, stale: StaleChecks | undefined): Step {
  if (!stale) return step
  const isCurrent = (path: string) => !stale.files.includes(path)
  const checks = step.checks.flatMap((check): Check[] => {
    if (stale.checks.includes(hashOf(check))) return []
    if (check.kind !== 'tests') return [check]
    const files = check.files.filter(isCurrent)
    return files.length > 0 ? [{ ...check, files }] : []
  })
  return {
    ...step,
    checks,
    files: step.files.filter(({ to }) => isCurrent(to)),
    replaces: { ...step.replaces, patterns: [...step.replaces.patterns, ...stale.cases] },
  }
}
