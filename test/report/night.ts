import { fold } from '../../src/engine/fold.js'
import { script } from './journals.js'

export const question = `I read the models and the routes. ${'Both orders are in use today. '.repeat(12)}\nIs a LOW or a HIGH number the most urgent?`
export const assumption = `Prices are in cents, ${'as everywhere else in the shop, '.repeat(12)}and never negative.`

const change = (kind, path, tests, diff) => ({ kind, path, tests, diff: `@@ -1 +1 @@\n${diff}\n` })

export const needsApproval = {
  paths: ['test/sum.test.js'],
  diff: 'diff --git a/test/sum.test.js b/test/sum.test.js\n--- a/test/sum.test.js\n+++ b/test/sum.test.js\n@@ -1 +1 @@\n-equal(5)\n+equal(6)\n',
  failures: [{ step: 'suite', test: 'old', message: '6 !== 5' }],
  changes: [
    change('expectation', 'test/sum.test.js', ['adds'], `${'-equal(5)\n'.repeat(20)}+equal(6)`),
    change('deleted', 'test/sum.test.js', ['rounds'], "-test('rounds')"),
  ],
}

/** A journal with a person, in which every step's work is a new tree on the one before. */
export function nightScript(steps) {
  const run = script(steps, { hasPerson: true })
  const treeOf = (step) => step.padStart(40, 'a')
  const work = (step) => {
    const { kept, started } = fold(run.events)
    return { base: kept.at(-1)?.tree ?? started.start.tree, tree: treeOf(step) }
  }
  const night = {
    ...run,
    work(step, { claim = 'Done.', failing = [], verdict = {}, ...ended } = {}) {
      const trees = { ...work(step), ...ended }
      run.start(step).end(step, claim, trees)
      if (ended.question === undefined) run.grade(step, failing, { proof: [], ...verdict }, trees)
      return night
    },
    keep(step, type = 'kept') {
      run.add({ type, step, tree: treeOf(step), commit: step.padStart(40, 'c') })
      return night
    },
    hold: (step) => night.keep(step, 'kept-provisionally'),
  }
  run.add({ type: 'branched', branch: 'tieoff/work' })
  return night
}

/** Step 1 was merged, 2 is accepted, 3 asks, 4 changes nothing, 5 changes tests, and 6 to 8 rest on 5. */
export function night(edits = needsApproval) {
  const run = nightScript(Array.from({ length: 8 }, () => ({ checks: [] })))
  const { verdict } = script([{}]).round('1').events.at(-1)
  run.add({ type: 'skipped', step: '1', verdict })
  run.work('2', { assumptions: [assumption] }).keep('2')
  run.work('3', { claim: question, question })
  const unchanged = fold(run.events).kept.at(-1).tree
  run.work('4', { claim: 'All 12 tests pass.', tree: unchanged, verdict: { needsPerson: 'Confirm that.' } })
  run.work('5', { claim: 'Done. The sum now has a fee, so I updated its test.', verdict: { needsApproval: edits } })
  run.hold('5').add({ type: 'pending-branched', branch: 'tieoff/work-pending' })
  for (const step of ['6', '7', '8']) run.work(step).hold(step)
  return run
}
