// Times `tieoff mine` against a plain loop that runs the suite before and after each candidate, one after the other.
// Usage: node benchmarks/mining.mjs REPO SOURCE_FOLDER TEST_FOLDER TEST_COMMAND [COMMITS] [OUT]
// The loop uses the test runner on PATH, and gives up on a run after 70 seconds. The miner starts with no cache.
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

const [repository, source, tests, command, commits = '80', out] = process.argv.slice(2)
if (!command) throw new Error('Usage: mining.mjs REPO SOURCE_FOLDER TEST_FOLDER TEST_COMMAND [COMMITS] [OUT]')
const git = (...args) => execFileSync('git', args, { cwd: repository, maxBuffer: 2 ** 30 })
const lines = (output) => output.toString().split('\n').filter(Boolean)
const scratch = mkdtempSync(join(tmpdir(), 'tieoff-mining-'))

function timed(work) {
  const began = Date.now()
  return { result: work(), seconds: Math.round((Date.now() - began) / 1000) }
}

/** Whether the suite passes. */
function runSuite(code, testsOf) {
  const cwd = join(scratch, 'tree')
  rmSync(cwd, { recursive: true, force: true })
  mkdirSync(cwd)
  execFileSync('tar', ['x'], { cwd, input: git('archive', code) })
  rmSync(join(cwd, tests), { recursive: true, force: true })
  execFileSync('tar', ['x'], { cwd, input: git('archive', testsOf, tests) })
  const options = { cwd, stdio: 'ignore', timeout: 70_000, killSignal: 'SIGKILL' }
  return spawnSync('sh', ['-c', `exec ${command}`], options).status === 0
}

try {
  const touches = (id, folder) => git('diff', '--name-only', `${id}^`, id, '--', folder).length > 0
  const candidates = lines(git('rev-list', '--first-parent', `--max-count=${commits}`, 'HEAD')).filter(
    (id) => touches(id, source) && touches(id, tests),
  )
  // A command that cannot start would make a very fast loop.
  if (!runSuite('HEAD', 'HEAD')) throw new Error(`\`${command}\` does not pass at HEAD.`)
  const loop = timed(() => candidates.map((id) => [runSuite(`${id}^`, id), runSuite(id, id)]))
  const found = loop.result.filter(([before, after]) => !before && after).length
  console.log(
    `The loop: ${loop.seconds} s for ${candidates.length} candidates, of which ${found} go from red to green.`,
  )
  const cli = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url))
  const args = [cli, 'mine', resolve(repository), '--commits', commits, '--out', out ?? join(scratch, 'out'), '--json']
  const env = { ...process.env, TIEOFF_HOME: join(scratch, 'state') }
  const mine = () => JSON.parse(execFileSync(process.execPath, args, { env, maxBuffer: 2 ** 30 })).repositories[0]
  const cold = timed(mine)
  console.log(`The miner: ${cold.seconds} s for ${cold.result.funnel.steps} proved steps.`)
  console.table(cold.result.profile)
  console.log(`The miner again, from its cache: ${timed(mine).seconds} s.`)
} finally {
  execFileSync('chmod', ['-R', 'u+rwX', scratch])
  rmSync(scratch, { recursive: true, force: true })
}
