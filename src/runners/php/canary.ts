import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { assetPath } from '../../support/index.js'
import type { Report, TestResult } from '../../test-results/index.js'
import { withoutCanaries } from '../common/canary.js'
import type { ExecContext } from '../runner.js'

const name = 'ValuesDifferTest.php'

/** Copies the canary to where the sandbox shows it, and gives its path. */
export function placeCanary({ scratch }: ExecContext): string {
  copyFileSync(assetPath(`runners/php/${name}`), join(scratch, name))
  return join(scratch, name)
}

/** This canary fails if a false assertion holds. The project's filters may leave it out, so its absence says nothing. */
export function withoutCanary({ tests, problems }: Report): Report {
  const isCanary = ({ id }: TestResult) => id.endsWith(`${name} > ValuesDifferTest > testValuesDiffer`)
  const real = tests.filter((test) => !isCanary(test))
  if (!tests.some((test) => isCanary(test) && test.message?.includes('A false '))) return { tests: real, problems }
  const held: TestResult = { id: name, outcome: 'passed' }
  return withoutCanaries({ tests: [...real, held], problems }, new Set([held]), () => '')
}
