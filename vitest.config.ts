import { readdirSync, readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'
import { skipIndexes } from './rolldown.config.js'
import { SlowestFirst } from './test/support/slowest-first.js'

// This variable more than doubles the start of each of the tests' thousands of Node processes, and only installs need it.
if (process.env.NODE_EXTRA_CA_CERTS) {
  process.env.npm_config_cafile ??= process.env.NODE_EXTRA_CA_CERTS
  delete process.env.NODE_EXTRA_CA_CERTS
}

// Tests start real processes, so the limits only catch hangs.
const common = { testTimeout: 180_000, hookTimeout: 180_000, globalSetup: 'test/support/setup.ts' }
const project = (test) => ({ plugins: [skipIndexes], test: { ...test, ...common } })

// Loading the source anew for each file would take much of the quick tests' time, so they share processes. A file
// that mocks a module, a variable or the clock gets a process of its own.
const slow = 'test/**/*.e2e.test.ts'
const mocking = readdirSync('test', { recursive: true })
  .map((path) => `test/${path}`)
  .filter(
    (path) => path.endsWith('.test.ts') && /\bvi\.|support\/(library|agent-cli)\.js/.test(readFileSync(path, 'utf8')),
  )

export default defineConfig({
  test: {
    // A test spends much of its time waiting for a disk, a registry or a time limit.
    maxWorkers: 2 * availableParallelism(),
    sequence: { sequencer: SlowestFirst },
    projects: [
      project({ name: 'quick', include: ['test/**/*.test.ts'], exclude: [slow, ...mocking], isolate: false }),
      project({ name: 'quick-isolated', include: mocking, exclude: [slow] }),
      project({ name: 'e2e', include: [slow] }),
    ],
  },
})
