import { packageOfPlan } from '../../plan/index.js'
import { isCodeFile } from '../../runners/index.js'
import { isWithin, someOf } from '../../support/index.js'
import { requiredSuites } from '../../test-environment/index.js'
import type { RequiredRun } from '../required/run-required.js'

/** Documents, lock files and the settings at the top of a repository, which work in any package may touch. */
const isShared = (path: string) =>
  /\.(md|mdx|rst|adoc|lockb?)$|-lock\.(json|yaml)$|^\./.test(path) || (!path.includes('/') && !isCodeFile(path))

/** A plan for one package runs few of the repository's tests, so they say nothing of a change to another. */
export function whyOutsidePackage({ grading, edits }: RequiredRun): string | undefined {
  const own = packageOfPlan(grading.chain.settings.instructions ?? '')
  const tested = [own, ...requiredSuites(grading).map(({ dir }) => dir)]
  if (tested.includes('')) return undefined
  const outside = edits.changed.filter((path) => !isShared(path) && !tested.some((dir) => isWithin(path, dir)))
  if (outside.length === 0) return undefined
  return `The step changed ${someOf(outside, 3)}, outside ${own}, where the plan runs no tests. Test that yourself, or add its package to "suite".`
}
