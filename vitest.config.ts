import { defineConfig } from 'vitest/config'

// Tests start real processes, so the limits only catch hangs.
const common = { testTimeout: 180_000, hookTimeout: 180_000, globalSetup: 'test/support/setup.ts' }

export default defineConfig({
  test: {
    maxWorkers: '150%',
    projects: [
      { test: { name: 'quick', include: ['test/**/*.test.ts'], exclude: ['test/system/**'], ...common } },
      { test: { name: 'system', include: ['test/system/**/*.test.ts'], ...common } },
    ],
  },
})
