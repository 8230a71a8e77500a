import { changedPaths, type Files } from '../store/files.js'
import type { Failure } from '../store/verdict.js'
import type { Assignment, Grader } from './assignment.js'

/** A failure for each file into which the step has put a known secret. */
export async function findLeaks(
  { host: { store }, secrets = [] }: Grader,
  { step, base }: Assignment,
  snapshot: Files,
): Promise<Failure[]> {
  const before = await store.files(base)
  const leaks: Failure[] = []
  for (const path of changedPaths(before, snapshot)) {
    const [old, now] = await Promise.all(
      [before.get(path), snapshot.get(path)].map((entry) => entry && store.read(entry)),
    )
    if (secrets.some((secret) => now?.includes(secret) && !old?.includes(secret)))
      leaks.push({ test: path, step: step.id, message: 'holds a secret, which must not be committed. Take it out.' })
  }
  return leaks
}
