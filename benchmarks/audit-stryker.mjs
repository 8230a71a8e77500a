// Audits one change with tieoff and mutates the same lines with Stryker, then compares times and verdicts.
// node benchmarks/audit-stryker.mjs REPOSITORY STRYKER BASE [RUNNER] [JOBS]
// STRYKER is a folder whose node_modules holds @stryker-mutator/core and the plugin for RUNNER (default: vitest).
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { availableParallelism, loadavg, tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

const [repository, stryker, base, runner = 'vitest', jobs = String(availableParallelism())] = process.argv.slice(2)
if (!base) {
  console.error('Usage: node benchmarks/audit-stryker.mjs REPOSITORY STRYKER BASE [RUNNER] [JOBS]')
  process.exit(2)
}
const cli = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url))
const scratch = mkdtempSync(join(tmpdir(), 'audit-stryker-'))

/** Wall time only: a parent is not told of the processor time spent inside a sandbox. */
function timed(args, env) {
  const began = performance.now()
  const options = { cwd: repository, env: { ...process.env, ...env }, encoding: 'utf8', maxBuffer: 1e9 }
  const { stdout, stderr, status } = spawnSync(process.execPath, args, options)
  if (status !== 0) throw new Error(`${args.join(' ')} exited with ${status}\n${stdout}\n${stderr}`)
  return { stdout, seconds: Number(((performance.now() - began) / 1000).toFixed(1)), load: Math.round(loadavg()[0]) }
}

/** Stryker's `file:from-to` for each stretch of added lines in these files. */
function changedRanges(files) {
  return files.flatMap((file) => {
    const diff = execFileSync('git', ['diff', '-U0', '-w', base, '--', file], { cwd: repository, encoding: 'utf8' })
    const hunks = [...diff.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)].filter(([, , length]) => length !== '0')
    return hunks.map(([, from, length = 1]) => `${file}:${from}-${Number(from) + Number(length) - 1}`)
  })
}

function runStryker(mutate) {
  const [settings, report] = [join(scratch, 'stryker.json'), join(scratch, 'mutation.json')]
  const plugin = resolve(stryker, `node_modules/@stryker-mutator/${runner}-runner/dist/src/index.js`)
  const options = { mutate, testRunner: runner, plugins: [plugin], concurrency: Number(jobs) }
  const fixed = { disableBail: true, coverageAnalysis: 'perTest', reporters: ['json'], dryRunTimeoutMinutes: 30 }
  writeFileSync(settings, JSON.stringify({ ...options, ...fixed, jsonReporter: { fileName: report } }))
  const run = timed([resolve(stryker, 'node_modules/@stryker-mutator/core/bin/stryker.js'), 'run', settings])
  const { files, testFiles } = JSON.parse(readFileSync(report, 'utf8'))
  const names = new Map(Object.values(testFiles).flatMap(({ tests }) => tests.map(({ id, name }) => [id, name])))
  const mutants = Object.entries(files).flatMap(([file, { mutants: own }]) =>
    own.map(({ location, replacement, status, killedBy = [] }) => {
      return { file, ...location.start, replacement, status, killers: killedBy.map((id) => names.get(id)) }
    }),
  )
  return { ...run, mutants }
}

const bare = (text) => text.replace(/[\s()>]/g, '').replaceAll('"', "'")
const keyOf = ({ file, line, column, replacement }) =>
  `${file}:${line}:${column}:${replacement.replace(/[\s()]/g, '').replaceAll('"', "'")}`
const setOf = (names) => [...new Set(names.map(bare))].sort().join('\n')

try {
  const audit = () =>
    timed([cli, 'audit', '--base', base, '--jobs', jobs, '--timeout', '1h', '--json'], {
      TIEOFF_HOME: join(scratch, 'state'),
    })
  const ours = audit()
  const { mutants } = JSON.parse(ours.stdout)
  const theirs = runStryker(
    changedRanges([...new Set(mutants.filter((each) => each.isOnChangedLine).map(({ file }) => file))]),
  )
  const byKey = new Map(mutants.map((mutant) => [keyOf(mutant), mutant]))
  const shared = theirs.mutants.filter((mutant) => byKey.has(keyOf(mutant)))
  const agrees = (mutant) => /Killed|Timeout/.test(mutant.status) === (byKey.get(keyOf(mutant)).status === 'caught')
  const hasSameKillers = (mutant) => {
    const { assertion = [], crash = [] } = byKey.get(keyOf(mutant)).outcomes
    return setOf([...assertion, ...crash].map((id) => id.replace(/^.*? > /, ''))) === setOf(mutant.killers)
  }
  const row = ({ seconds, load }, all) => ({ seconds, load, mutants: all.length })
  console.table({ tieoff: row(ours, mutants), Stryker: row(theirs, theirs.mutants) })
  console.log(
    `Shared mutants: ${shared.length}. Same verdict: ${shared.filter(agrees).length}. Same failing tests: ${shared.filter(hasSameKillers).length}.`,
  )
  for (const mutant of shared.filter((each) => !agrees(each) || !hasSameKillers(each)))
    console.log(`Differs: ${keyOf(mutant)} (${mutant.status} in Stryker, ${byKey.get(keyOf(mutant)).status} here)`)
} finally {
  rmSync(scratch, { recursive: true, force: true })
}
