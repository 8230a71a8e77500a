import { basename } from 'node:path'
import { BaseSequencer } from 'vitest/node'

// These wait for registries or run for minutes. Vitest would go by size and start them last, when cores stand idle.
const slowest = [
  'projects',
  'agreement',
  'green-branch',
  'cheats',
  'temporal',
  'agent-chains',
  'examples',
  'install',
  'maven',
  'more-agents',
  'javascript-runners',
]

export class SlowestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => slowest.toReversed().indexOf(basename(moduleId, '.test.ts'))
    return (await super.sort(files)).toSorted((a, b) => rank(b) - rank(a))
  }
}
