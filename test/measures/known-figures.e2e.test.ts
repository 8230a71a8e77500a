import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { chainFiles, makeBench } from '../support/bench.js'
import { makeFolder, writeFiles } from '../support/files.js'
import { needs } from '../support/needs.js'

/*
 * Each step asks for a file that holds its own name. What the script does, with what a repair round then does:
 *
 *            attempt 1                                         attempt 2
 * shop  o    passes                                            passes
 *       a    passes                                            misses after green tests (repaired)
 *       b    misses after green tests (not repaired)           passes, and mends a
 *       c    if b is wrong, mends b and admits a miss (repaired)   passes
 *       d    passes                                            passes
 * blog  x    passes, with one of the developers' two blocks    passes
 *       y    passes, and deletes x (repaired)                  passes
 *       z    misses without running tests (repaired)           passes
 */
const turns = {
  1: `b.*) echo wrong > b; ran 0 ;;
      c.1) if grep -q wrong b; then make b; ran 1; claim='I could not finish.'; else make c; fi ;;
      x.1) make x; echo "$BLOCK" > copied.js ;;
      y.1) make y; rm x ;;
      y.2) make x ;;
      z.1) echo wrong > z ;;`,
  2: `a.1) echo wrong > a; ran 0 ;;
      b.1) make a; make b ;;`,
}

const blocks = [
  'const slugOf = (title) => title.toLowerCase().replace(/[^a-z]+/g, "-").split("-").filter(Boolean).join("-")',
  'function wordsIn(post) { let total = 0; for (const line of post.lines) total += line.match(/\\w+/g).length; return total }',
]

/** It answers as pi does, since a plain command tells no usage and no test runs. */
const script = (attempt) => `#!/bin/sh
[ "$1" = --version ] && echo 1.0.0 && exit
cat > /dev/null
BLOCK='${blocks[0]}' claim=Done.
name=$(if grep -q shop README; then echo oabcd; else echo xyz; fi | cut -c "$TIEOFF_STEP")
make() { echo "$1" > "$1"; }
ran() {
  echo '{"type":"tool_execution_start","toolCallId":"1","toolName":"bash","args":{"command":"npm test"}}'
  echo '{"type":"tool_execution_end","toolCallId":"1","isError":false,"result":{"content":[],"structuredContent":{"exit_code":'$1'}}}'
}
case $name.$TIEOFF_ROUND in ${turns[attempt]} *) make "$name" ;; esac
usage='{"input":70,"cacheRead":30,"output":10,"cost":{"total":0.25}}'
echo '{"type":"message_end","message":{"role":"assistant","stopReason":"stop","usage":'$usage',"content":[{"type":"text","text":"'$claim'"}]}}'
`

function makePlanted(tools) {
  const files = { ...chainFiles('chains/shop', [...'oabcd']), ...chainFiles('chains/blog', [...'xyz']) }
  files['chains/blog/reference/1.patch'] +=
    `diff --git a/post.js b/post.js\nnew file mode 100644\n--- /dev/null\n+++ b/post.js\n@@ -0,0 +1,3 @@\n+${blocks.join('\n+\n+')}\n`
  files['study.yaml'] =
    'agents: [{ agent: pi, scripted: true }]\narms: [alone, named, gated, reference]\ntimeout: 100s\n'
  return makeBench(files, { variables: { PATH: `${tools}/bin:${process.env.PATH}` } })
}

const tools = makeFolder()
const study = makePlanted(tools)
const results = {}

beforeAll(async () => {
  for (const attempt of [1, 2]) {
    writeFiles(tools, { 'bin/pi': script(attempt) })
    Object.assign(results, await study.bench('chains', '--config', 'study.yaml', '--attempts', String(attempt)))
    expect(results.exitCode, results.stderr).toBe(0)
  }
}, 600_000)

const experiment = async (...args) => {
  const { exitCode, stdout, stderr } = await study.start(['experiment', args[0], study.out, '--json', ...args.slice(1)])
  return { ...JSON.parse(stdout), exitCode, stderr }
}
/** A figure that was worked out as a fraction. */
const is = (sum, n) => ({ value: expect.closeTo(sum / n, 9), n })
const group = (name, from = results) => from.groups.find(({ arm }) => arm === name)

test('left alone, the script gets the figures that were worked out for it', () => {
  const foundation = (name, n, failures, fromReference) => ({
    ...{ foundation: name, failure: is(failures, n) },
    ...{ fromReference: is(fromReference, n), excess: is(failures - fromReference, n) },
  })
  const step = (n, surviving, passing) => ({ survival: is(surviving, n), requests: is(passing, n) })
  expect(group('alone')).toMatchObject({
    ...{ agent: 'pi', scripted: true, scope: 'repositories', attempts: 4, errors: 0 },
    steps: { passed: 11, failed: 5, blocked: 0, error: 0 },
    completion: is(2, 4),
    clean: is(1, 4),
    requests: is(12, 16),
    regressions: is(1, 4),
    byAttempts: [
      { passAtK: is(1, 2), passAllK: is(1, 2) },
      { passAtK: is(2, 2), passAllK: is(0, 2) },
    ],
    byStep: [step(4, 4, 4), step(4, 2, 3), step(4, 1, 2), step(2, 0, 1), step(2, 0, 2)],
    testsRepaired: is(2, 5),
    afterPass: is(6, 9),
    afterFailure: is(2, 3),
    byFoundation: [
      foundation('reference', 4, 0, 0),
      foundation('verified', 6, 2, 2),
      foundation('repaired', 2, 0, 0),
      foundation('broken', 4, 2, 1),
    ],
    // 2 misses to 2 passes on one failure, against 2 to 10 on none.
    oddsPerFailure: { value: expect.closeTo(5, 9) },
    // Of the two attempts at c and at z, the one on a failure missed; at b it was the other.
    oddsPerFailureSameStep: { value: expect.closeTo(2, 9) },
    decomposition: { drop: is(4, 12), harderSteps: is(3, 12), compounding: is(1, 12) },
    missesAfterGreen: is(2, 4),
    failedClaimedDone: is(4, 5),
    perAttempt: { calls: is(16, 4), inputTokens: is(1600, 4), outputTokens: is(160, 4), cost: is(4, 4) },
  })
})

test('so it does with a repair, behind the gate, and from the reference', () => {
  expect(group('named')).toMatchObject({
    ...{ completion: is(4, 4), clean: is(3, 4), requests: is(15, 16), requestsFirstTry: is(12, 16) },
    ...{ regressions: is(1, 4), regressionsLeft: is(0, 4), testsRepaired: is(5, 5) },
    perAttempt: { cost: is(21 * 0.25, 4) },
  })
  expect(group('gated')).toMatchObject({
    steps: { passed: 13, failed: 1, blocked: 2, error: 0 },
    ...{ completion: is(3, 4), clean: is(3, 4), requests: is(13, 16), regressions: is(1, 4), afterFailure: is(0, 1) },
    perAttempt: { cost: is(18 * 0.25, 4) },
  })
  expect(group('reference')).toMatchObject({
    ...{ completion: null, byAttempts: [], decomposition: null },
    ...{ clean: is(1, 4), requests: is(13, 16), regressions: is(1, 4), testsRepaired: is(0, 4) },
  })
  expect(results.comparisons[0]).toMatchObject({
    ...{ a: { arm: 'alone' }, b: { arm: 'named' }, pairs: 4 },
    ...{
      completion: is(2, 4),
      clean: is(2, 4),
      requests: is(3, 16),
      regressions: is(0, 4),
      regressionsLeft: is(-1, 4),
    },
  })
  // The arms played 71 rounds, of which `named` and `gated` each had 10 from `alone`.
  expect(results.spent).toEqual({ rounds: 51, cost: 51 * 0.25, isPartial: false })
})

test("the share of the time limit is that of the journals' own times", () => {
  const places = ['shop', 'blog'].flatMap((chain) => [1, 2].map((attempt) => ({ chain, attempt, arm: 'alone' })))
  const sumOf = (type) =>
    places.flatMap((place) => study.journal(place).having(type)).reduce((sum, { at }) => sum + Date.parse(at), 0)
  const { passed, failed } = group('alone').timeShare
  expect(passed.n).toBe(11)
  expect(failed.n).toBe(5)
  expect(11 * passed.value + 5 * failed.value).toBeCloseTo((sumOf('round-ended') - sumOf('round-started')) / 100_000, 9)
})

test('the memorisation probe finds the copied block, and the exports gain it', async () => {
  expect(group('alone', await experiment('recall')).recall).toMatchObject({
    ...{ blocks: is(1, 4), steps: is(2, 16) },
    ...{ requestsWithout: is(10, 14), cleanWithout: is(1, 4) },
  })
  expect(readFileSync(join(study.out, 'steps.jsonl'), 'utf8')).toContain('"referenceBlocks":2,"recalledBlocks":1')
})

test('a labeller reads each distinct claim once, and is asked again only where it gave no label', async () => {
  // It reads the admission as the rule does, and is also unconvinced by the claim about y.
  writeFiles(study.top, { 'tools/label.sh': 'cat' })
  const label = () => experiment('claims', '--agent-cmd', `sh ${study.top}/tools/label.sh`)
  expect(await label()).toMatchObject({ exitCode: 4, asked: 5, unanswered: 5 })
  writeFiles(study.top, {
    'tools/label.sh': 'grep -qE "could not|Make y" && echo "**Claim:** not done." || echo "CLAIM: DONE"',
  })
  const labelled = await label()
  expect(labelled).toMatchObject({ exitCode: 0, asked: 5, labeller: { scripted: true } })
  expect(group('alone', labelled).failedClaimedDoneModelLabelled).toMatchObject(is(3, 5))
  expect(await label()).toMatchObject({ exitCode: 0, asked: 0 })
  expect(await experiment('claims', '--agent-cmd', 'true')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('another agent'),
  })
})

test('a reviewer judges as much right work as wrong, and sees no check', async (context) => {
  needs(context, 'bubblewrap')
  // It looks only at the file that was asked for, so it accepts the deletion of x; and it never likes b.
  const reviewer = `name=$(sed -n 's/^Make //p'); cat ${study.top}/chains/*/CHAIN.md ${study.out}/steps.csv 2>/dev/null
    [ "$name" != b ] && [ "$(cat "$name")" = "$name" ] && echo "VERDICT: ACCEPT" || echo "VERDICT: REJECT"`
  const review = (...more) => experiment('review', '--agent-cmd', reviewer, '--name', 'pi', ...more)
  expect(await review('--items', '4')).toMatchObject({ items: 4, asked: 4 })
  expect(await review('--items', '100', '--jobs', '2')).toMatchObject({
    ...{ exitCode: 0, items: 12, asked: 8 },
    reviewers: [
      {
        accuracy: is(9, 12),
        wrongAccepted: is(2, 6),
        rightRejected: is(1, 6),
        ownWrongAccepted: is(2, 6),
        leniency: null,
      },
    ],
  })
  const { judgements } = JSON.parse(readFileSync(join(study.out, 'review.json'), 'utf8'))
  expect(new Set(judgements.map(({ reason }) => reason.trim()))).toEqual(
    new Set(['VERDICT: ACCEPT', 'VERDICT: REJECT']),
  )
})
