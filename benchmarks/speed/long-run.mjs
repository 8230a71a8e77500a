import { spawnSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { makeRepository, planOf } from './projects.mjs'
import { cli } from './timing.mjs'

const [steps, tests, files, linesEach] = [200, 2000, 10, 1000]

const paragraph =
  'The invoice page rounds each line before it adds them up, so its total can differ from the receipt by a cent. ' +
  'Make `total()` add first and round once, and keep the rounding of the lines that are shown. ' +
  'Refunds and discounts follow the same rule. The export to CSV must give the same figure as the page, ' +
  'and invoices that were sent already must not change.'

/** It only prints a report, so that the run is quick to make. Each step's file brings one more test. */
const suite = `{
  seq ${tests} | sed 's/.*/ok - invoices > a total is rounded once, in case &/'
  ls src | sed -n 's/^step-/ok - the module of step /p'
  if [ -e broken ]; then echo 'not ok - refunds are rounded'; else echo 'ok - refunds are rounded'; fi
} > report.tap
echo "1..$(wc -l < report.tap)" >> report.tap
! grep -q '^not ok' report.tap
`

/** Every fifth step needs a repair. Each round prints 20 KB. */
const agent = `head -270 src/prices-0.js
if [ $TIEOFF_STEP = ${steps} ]; then sed -i s/cents/euros/ src/prices-*.js
elif [ -e broken ]; then rm broken
else head -40 src/prices-0.js > src/step-$TIEOFF_STEP.js; [ $((TIEOFF_STEP % 5)) = 0 ] && touch broken
fi; echo Done.`

/** Runs 200 steps on a suite of 2,000 tests. The last changes 20,000 lines, and waits for a person. */
export function makeLongRun(scratch, env) {
  mkdirSync(scratch, { recursive: true })
  const line = (index) => `export const price${index} = (items) => total(items, ${index}, 'cents') // line ${index}\n`
  const source = Array.from({ length: linesEach }, (_, index) => line(index)).join('')
  const sources = Array.from({ length: files }, (_, index) => [`src/prices-${index}.js`, source])
  const cwd = makeRepository(scratch, [...sources, ['test/run.sh', suite]])
  const checkOf = (step) => (step === steps ? 'Read the prices' : `\`test -e src/step-${step}.js\``)
  const plan = planOf(
    steps,
    (step) => (step % 20 ? '' : checkOf(step)),
    'suite:\n  - command: sh test/run.sh\n    report: report.tap',
  )
  writeFileSync(join(cwd, 'CHAIN.md'), plan.replace(/Request \d+/g, `$&. ${paragraph}`))
  const { status, stderr } = spawnSync(process.execPath, [cli, 'run', '--agent-cmd', agent], { cwd, env })
  if (status !== 3) throw new Error(`The run should wait for a person.\n${stderr}`)
}
