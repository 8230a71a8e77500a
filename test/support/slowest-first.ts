import { BaseSequencer } from 'vitest/node'

// These wait for registries or run for minutes. Vitest would go by size and start them last, when cores stand idle.
const slowest = [
  'run/real-projects',
  'grading/agreement',
  'agents/chains',
  'cli/install-package',
  'run/examples',
  'grading/protection/cheats',
  'bench/temporal/workers',
  'agents/adapters/other-clis',
  'grading/delivered/green-branch',
]

export class SlowestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => slowest.toReversed().findIndex((name) => moduleId.endsWith(`/${name}.e2e.test.ts`))
    return (await super.sort(files)).toSorted((a, b) => rank(b) - rank(a))
  }
}
