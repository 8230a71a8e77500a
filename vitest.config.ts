import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'

// This variable more than doubles the start of each of the tests' thousands of Node processes, and only installs need it.
if (process.env.NODE_EXTRA_CA_CERTS) {
  process.env.npm_config_cafile ??= process.env.NODE_EXTRA_CA_CERTS
  delete process.env.NODE_EXTRA_CA_CERTS
}

// Tests start real processes, so the limits only catch hangs.
const common = { testTimeout: 180_000, hookTimeout: 180_000, globalSetup: 'test/support/setup.ts' }

export default defineConfig({
  test: {
    maxWorkers: Math.ceil(1.5 * availableParallelism()),
    projects: [
      { test: { name: 'quick', include: ['test/**/*.test.ts'], exclude: ['test/system/**'], ...common } },
      { test: { name: 'system', include: ['test/system/**/*.test.ts'], ...common } },
    ],
  },
})
