import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { makeRepository, planOf, runPlan, sources } from './projects.mjs'
import { ratio } from './timing.mjs'

const tenth = { steps: 20, files: 2000, tests: 5000, output: 100_000_000 }
const mostMegabytes = 300

/** The suite only copies its report into place, so nearly all of the time is tieoff's. */
function runAt(scratch, { steps, files, tests, output }) {
  const cases = Array.from({ length: tests }, (_, index) => {
    const file = `test/part-${Math.floor(index / 50)}.test.txt`
    return `<testcase file="${file}" classname="part" name="keeps the behaviour of case ${index}"/>\n`
  })
  const report = `<testsuites><testsuite name="all">\n${cases.join('')}</testsuite></testsuites>\n`
  const root = makeRepository(scratch, [...sources(files), ['results.txt', report]])
  const plan = planOf(steps, () => '`true`', 'suite: [{command: cp results.txt report.xml, report: report.xml}]')
  const talk = `[ "$TIEOFF_STEP" != 2 ] || yes 'Reading a file, and thinking aloud about what it says.' | head -c ${output}`
  const [hook, peak] = [join(scratch, 'peak.cjs'), join(scratch, 'peak.txt')]
  const write = `require('node:fs').writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS))`
  writeFileSync(hook, `process.on('exit', () => ${write})`)
  const ms = runPlan(root, plan, `echo "$TIEOFF_STEP" >> src/1/1.txt; ${talk}`, { node: ['--require', hook] })
  return { stepMs: ms / steps, megabytes: (Number(readFileSync(peak, 'utf8')) * 1024) / 1e6 }
}

export function scale({ scratch }) {
  const whole = Object.fromEntries(Object.entries(tenth).map(([name, size]) => [name, 10 * size]))
  const [small, large] = [tenth, whole].map((size) => runAt(scratch, size))
  return [
    ratio('a step at ten times the size against one at a tenth of it', large.stepMs, small.stepMs, 10),
    ratio('peak memory at that size against its limit', large.megabytes, mostMegabytes, 1, 'MB'),
  ]
}
