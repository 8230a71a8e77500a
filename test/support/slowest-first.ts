import { BaseSequencer } from 'vitest/node'

// These wait for registries or run for minutes. Vitest would go by size and start them last, when cores stand idle.
const slowest = [
  'run/real-projects.e2e',
  'agents/chains.e2e',
  'grading/agreement.e2e',
  'cli/install-package.e2e',
  'run/examples.e2e',
  'grading/protection/cheats.e2e',
  'bench/temporal/workers.e2e',
  'agents/adapters/other-clis.e2e',
  'runners/gradle/gradle.e2e',
  'runners/javascript/older-versions.e2e',
  'run/kill-and-resume.e2e',
  'grading/protection/revert-edits',
  'engine/loop',
]

export class SlowestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => slowest.toReversed().findIndex((name) => moduleId.endsWith(`/${name}.test.ts`))
    return (await super.sort(files)).toSorted((a, b) => rank(b) - rank(a))
  }
}
