import type { Check } from '../../plan/index.js'
import { CannotRunError } from '../../support/index.js'
import type { CheckRunner } from './check-runner.js'

// Test files have no judge, as one runner process serves them all, and a person is waited for instead.
const loaders = new Map<Check['kind'], () => Promise<CheckRunner>>([
  ['command', async () => (await import('./command-runner.js')).commandRunner],
])

/** Adds a judge from a layer above. It is loaded only when a check of its kind is run. */
export function addJudge<Kind extends Check['kind']>(
  kind: Kind,
  load: () => Promise<CheckRunner<Extract<Check, { kind: Kind }>>>,
): void {
  loaders.set(kind, load)
}

export function hasCheckRunner({ kind }: Check): boolean {
  return kind !== 'tests' && kind !== 'person'
}

/** A check that nothing can run must never count as passed. */
export async function loadCheckRunner(check: Check): Promise<CheckRunner | undefined> {
  if (!hasCheckRunner(check)) return undefined
  const load = loaders.get(check.kind)
  if (!load)
    throw new CannotRunError(
      `This tieoff cannot run a check of the kind "${check.kind}". Upgrade it, or remove the check.`,
    )
  return load()
}
