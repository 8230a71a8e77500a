import { setupCommand } from '../maven/log.js'
import type { CommandDetector } from './detector.js'

export const go: CommandDetector = {
  manifests: ['go.mod'],
  standsAlone: () => true,
  commands: async ({ files }, { ci }) => ({
    setup: files.includes('vendor/modules.txt') ? undefined : 'go mod download',
    // Newer versions of vet find faults in old code, so it counts only where the project runs it.
    always: ci.some((line) => line.endsWith('go vet ./...')) ? ['go vet ./...'] : [],
  }),
}

export const cargo: CommandDetector = {
  manifests: ['Cargo.toml'],
  standsAlone: ({ files }) => files.includes('Cargo.lock'),
  commands: async () => ({ setup: 'cargo fetch', always: [] }),
}

export const maven: CommandDetector = {
  manifests: ['pom.xml'],
  standsAlone: () => false,
  commands: async () => ({ setup: setupCommand, always: [] }),
}
