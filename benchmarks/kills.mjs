// Kills `run`, `bench` and `mine` 200 times at seeded moments, and checks that nothing accepted is lost and that nothing
// failed becomes a pass. It is test/run/kill-and-resume.e2e.test.ts with more kills. Run `npm run build` first.
// Usage: node benchmarks/kills.mjs [BATCH]…   Each batch is 50 kills, and its number is its seed. By default 1 2 3 4.
import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

const kills = { run: 12, unsealed: 4, provisional: 12, bench: 12, mine: 10 }
const total = Object.values(kills).reduce((a, b) => a + b)
const batches = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1, 2, 3, 4]
if (!batches.every(Number.isInteger)) throw new Error('Usage: kills.mjs [BATCH]…, where a batch is a whole number')

for (const seed of batches) {
  const { status } = spawnSync('npx', ['vitest', 'run', '--reporter=verbose', 'test/run/kill-and-resume.e2e.test.ts'], {
    cwd: fileURLToPath(new URL('..', import.meta.url)),
    env: { ...process.env, TIEOFF_NO_SKIPS: '1', TIEOFF_KILLS: JSON.stringify({ seed, ...kills }) },
    stdio: 'inherit',
  })
  console.log(`Batch ${seed}: ${status === 0 ? `all held through ${total} kills` : 'FAILED'}`)
  if (status !== 0) process.exitCode = 1
}
