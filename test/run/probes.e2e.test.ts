import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.js'
import { failed, makeRepo, plan, statuses, withoutSandbox } from '../support/repo.js'

const secret = 'q8Zr2LmX0vTb7Yw4Hn'
// No outcome has a digit, which would be run again a second later to see whether it is a clock.
const files = { price: 'ten\n', legacy: 'old\n', 'name.sh': 'echo shop\n' }

/** An examiner that gives each step its probes, and logs its calls. */
function examiner(repo, probesByStep, questions = []) {
  const cases = Object.entries(probesByStep).map(
    ([step, probes]) => `${step}) cat > examiner.json <<'END'\n${JSON.stringify({ questions, probes })}\nEND\n;;`,
  )
  const script = `echo $TIEOFF_STEP >> ${repo.top}/log/examined\ncase $TIEOFF_STEP in\n${cases.join('\n')}\n*) exit 1;;\nesac\n`
  writeFiles(repo.top, { 'examiner.sh': script })
  return `sh ${repo.top}/examiner.sh`
}

const changesOf = ({ changes }) => changes.map(({ command, before, after }) => [command, before, after])
const eventsOf = (repo, wanted) =>
  repo
    .journal()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === wanted)

test('a night shows what each step changed, and fails only a step that must keep behaviour', async () => {
  const rows = [
    ['Raise the price', '-', 'No', '`sh sealed.sh`'],
    ['Tidy up', '-', 'No', 'keeps: behaviour', '`cat legacy`'],
    ['Rename the shop', '-', 'No', '`false`'],
  ]
  const settings = 'env: { API_TOKEN: $API_TOKEN }'
  const repo = makeRepo(
    { ...files, '.tieoff/checks/1/sealed.sh': 'true\n', 'CHAIN.md': plan(rows, settings) },
    { API_TOKEN: secret },
  )
  const turns = {
    1: 'echo twelve > price',
    2.1: 'echo dozens > price; echo new > legacy',
    2.2: 'echo twelve > price',
    3: "echo 'echo store $API_TOKEN' > name.sh",
  }
  for (const refused of [await repo.run(turns), await repo.tieoff('validate')])
    expect(refused.error).toMatch(/Step 2 has `keeps: behaviour`.*`tieoff ask`/)
  expect(repo.calls()).toEqual([])

  const probes = {
    1: ['cat price', 'find . -name sealed.sh; echo end'],
    2: ['cat legacy', 'sh name.sh'],
    3: ['cat price'],
  }
  // A question with the input of a probe, its own step's or an earlier one's, hides no change.
  const questions = ['cat price', 'sh name.sh'].map((command) => ({
    text: 'What?',
    command,
    options: ['eleven', 'twelve'],
  }))
  await repo.tieoff('ask', '--agent-cmd', examiner(repo, probes, questions))
  const summary = await repo.run(turns)
  expect(statuses(summary)).toEqual(['no-regressions', 'no-regressions', 'failed'])
  expect(summary.steps.map(changesOf)).toEqual([
    [['cat price', 'ten', 'twelve']],
    [['cat legacy', 'old', 'new']],
    [['sh name.sh', 'shop', 'store [secret]']],
  ])
  expect(summary.steps[1].examinerQuestions).toMatchObject([{ gives: 'twelve', option: 2 }, { gives: 'shop' }])
  const [first, , third] = eventsOf(repo, 'compared')
  expect(first.results[1]).toMatchObject({ before: 'end', after: 'end' })
  expect(third.results.map(({ owner, whyUnusable }) => [owner, whyUnusable])).toEqual([
    ['3', undefined],
    ['2', 'prints a secret'],
  ])
  expect(repo.journal()).not.toContain(secret)
  expect(repo.logged('2.2')).toMatch(/keeps: behaviour > cat price[\s\S]*before: twelve\n\s*after: +dozens/)
  expect(['1.1', '2.1', '2.2', '3.1', '3.2'].map(repo.logged).join()).not.toMatch(/cat legacy|name\.sh|find \./)

  await repo.tieoff('resume')
  expect(eventsOf(repo, 'compared')).toHaveLength(3)
  repo.write({ price: 'eleven\n' })
  expect(failed(await repo.tieoff('verify', '2'))).toEqual(['2: keeps: behaviour > cat price'])
})

test("the plan's examiner adds probes for the work, and its failure fails nothing", async () => {
  const repo = makeRepo(files)
  const rows = [
    ['Add a discount', '-', 'No', '-'],
    ['Tidy up', '-', 'No', 'keeps: behaviour'],
    ['Change nothing', '-', 'No', '`true`'],
    ['Raise the price', '-', 'No', '-'],
  ]
  repo.write({ 'CHAIN.md': plan(rows, 'examiner: nobody') })
  expect((await repo.run({})).error).toContain('nobody')
  repo.write({ 'CHAIN.md': plan(rows, `examiner: ${examiner(repo, { 1: ['cat discount'], 2: ['cat price'] })}`) })
  const env = { ...repo.env, ...withoutSandbox(), TIEOFF_NO_SANDBOX: undefined }
  const attended = await repo.start(['hook', 'install', '--agent', 'claude'], { env })
  expect(attended.stderr).toContain('No sandbox works here')

  const turns = {
    1: 'echo five > discount',
    2.1: 'echo nine > price',
    2.2: 'echo ten > price; touch tidy',
    4: 'echo eleven > price',
  }
  const summary = await repo.run(turns)
  expect(statuses(summary)).toEqual(Array(4).fill('no-regressions'))
  expect(repo.calls()).toEqual(['1.1', '2.1', '2.2', '3.1', '4.1'])
  expect(eventsOf(repo, 'examined').map(({ step, problem }) => [step, problem !== undefined])).toEqual([
    ['1', false],
    ['2', false],
    ['4', true],
  ])
  expect(changesOf(summary.steps[0])).toEqual([['cat discount', expect.stringContaining('(exit 1)'), 'five']])
  expect(changesOf(summary.steps[3])).toEqual([['cat price', 'ten', 'eleven']])

  // The probes of merged steps hold in the next run, which has no examiner.
  repo.git('merge', '-q', summary.branch)
  repo.write({ 'CHAIN.md': plan([...rows, ['Raise the discount', '-', 'No', '-']]) })
  const later = await repo.run({ 5: 'echo six > discount' })
  expect(later.steps[4].changes).toMatchObject([
    { command: 'cat discount', before: 'five', after: 'six', probeOf: '1' },
  ])
})

test('a stop hook holds a step to its behaviour, and a step that shows nothing goes to a person', async () => {
  const rows = [
    ['Tidy up', '-', 'No', 'keeps: behavior'],
    ['Drop the price', '-', 'No', 'keeps: behaviour', '`cat price`'],
  ]
  const repo = makeRepo({ ...files, 'CHAIN.md': plan(rows) })
  await repo.tieoff('ask', '--agent-cmd', examiner(repo, { 1: ['cat price'], 2: ['cat price'] }))
  await repo.start(['hook', 'install', '--agent', 'claude'])
  const stop = async (changes) => {
    repo.write(changes)
    const input = JSON.stringify({ cwd: repo.root, stop_hook_active: true, last_assistant_message: 'Done.' })
    return JSON.parse((await repo.start(['hook', 'stop'], { input, stdin: 'pipe' })).stdout)
  }
  expect((await stop({})).reason).toContain('Tidy up')
  expect((await stop({ price: 'nine\n' })).reason).toMatch(/before: ten\n\s*after: +nine/)
  expect((await stop({ price: 'ten\n', tidy: '' })).reason).toContain('Drop the price')
  await stop({ price: 'eight\n' })
  const summary = await repo.tieoff('status')
  expect(statuses(summary)).toEqual(['no-regressions', 'waiting'])
  expect(eventsOf(repo, 'graded').at(-1).verdict.needsPerson).toContain('Nothing shows that the step keeps behaviour')
  expect(changesOf(summary.steps[1])).toEqual([['cat price', 'ten', 'eight']])
})
