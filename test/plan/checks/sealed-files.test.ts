import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readPlan } from '../../../src/plan/read-plan.js'
import { makeFolder } from '../../support/files.js'
import { blank, each, read, said, withChecks } from '../support.js'

const checks = '.tieoff/checks'
const inChecks = (...paths) => blank(...paths.map((path) => `${checks}/${path}`))
const laid = (folder, to) => ({ from: `${checks}/${folder}/${to}`, to })
const stays = (path) => ({ from: path, to: path })
const a = 'test/a.test.js'

test("a step's folder is laid over the tree, without its junk", async () => {
  const plan = await read(
    withChecks(a),
    inChecks(`1/${a}`, '1/data.csv', '1/.DS_Store', '1/__pycache__/a.pyc', 'notes.md'),
  )
  expect(said(plan)).toEqual([])
  expect(each(plan, 'files')).toEqual([[laid(1, 'data.csv'), laid(1, a)]])
  expect(plan.sealed).toEqual(Object.keys(inChecks('1/__pycache__/a.pyc', '1/data.csv', `1/${a}`, 'notes.md')))
})

test("a newer version wins, and leaves the repository's file unsealed", async () => {
  const plan = await read(withChecks(a, `${a}::later`), { ...blank(a), ...inChecks(`1/${a}`) })
  expect(said(plan)).toEqual([])
  expect(each(plan, 'files')).toEqual([[laid(1, a)], [laid(1, a)]])
  expect(plan.sealed).toEqual([`${checks}/1/${a}`])
})

test("the repository's file stays sealed when an earlier step names it", async () => {
  const plan = await read(withChecks(a, a), { ...blank(a), ...inChecks(`2/${a}`) })
  expect(said(plan)).toEqual([])
  expect(each(plan, 'files')).toEqual([[stays(a)], [laid(2, a)]])
  expect(plan.sealed).toEqual([`${checks}/2/${a}`, a])
})

test("a folder names the repository's files and the step's, but no later step's", async () => {
  const files = { ...blank(a, 'test/__pycache__/x.pyc'), ...inChecks('1/test/b.test.js', '2/test/c.test.js') }
  const plan = await read(withChecks('test/', 'test/c.test.js'), files)
  expect(said(plan)).toEqual([])
  expect(plan.chain.steps[0].checks[0].files).toEqual([a, 'test/b.test.js'])
})

test('a glob takes neither the plan nor the checks folder', async () => {
  const plan = await read(withChecks('**/*'), { ...blank(a, 'node_modules/x/a.js'), ...inChecks('x.csv') })
  expect(each(plan, 'files')).toEqual([[stays(a)]])
})

test('a path written with the checks folder in it', async () => {
  const shared = `${checks}/shared/b.test.js`
  const plan = await read(
    withChecks(`${checks}/1/${a}`, shared, `${checks}/3/`),
    inChecks(`1/${a}`, 'shared/b.test.js', '3/c.test.js'),
  )
  expect(said(plan)).toEqual([])
  expect(each(plan, 'files')).toEqual([[laid(1, a)], [stays(shared)], [laid(3, 'c.test.js')]])
  expect(each(plan, 'checks')).toMatchObject([
    [{ path: a, files: [a] }],
    [{ path: shared, files: [shared] }],
    [{ files: ['c.test.js'] }],
  ])
})

test('a command that spells out the checks folder finds its files there', async () => {
  const cells = [`\`sh ./${checks}/1/run.sh "${checks}/lib/my data.csv"\``, '`sh run.sh`', `\`ls ${checks}\``]
  const plan = await read(withChecks(...cells), inChecks('1/run.sh', 'lib/my data.csv', '2/later.txt'))
  const data = stays(`${checks}/lib/my data.csv`)
  expect(said(plan)).toEqual([])
  expect(each(plan, 'files')).toEqual([
    [laid(1, 'run.sh'), stays(`${checks}/1/run.sh`), data],
    [laid(2, 'later.txt')],
    [data],
  ])
})

test('a command does not mention the checks folder by using its name as a word', async () => {
  const text = `---\nchecks: checks\n---\n${withChecks('`python src/checks/run.py --checks`')}`
  expect(await read(text, blank('checks/1/a.csv'))).toMatchObject({
    problems: [],
    chain: { steps: [{ files: [{ to: 'a.csv' }] }] },
  })
})

test.for(['01', 'step-1', 'Step 1', 'step_01', 'step1'])('the folder %s belongs to step 1', async (name) => {
  const plan = await read(withChecks(a), inChecks(`${name}/${a}`))
  expect(said(plan)).toEqual([])
  expect(each(plan, 'files')).toEqual([[laid(name, a)]])
})

test.for([
  [['-'], inChecks('7/x.csv'), /^1 warning: The folder .*7 matches no step/],
  [['-'], inChecks('1-cards/x.csv'), /^1 error: .*looks like the folder of step 1/],
  [['-'], inChecks('1/x.csv', '01/y.csv'), /^1 error: Step 1 has two folders/],
  [['-'], inChecks(`1/${a}`), /^3 warning: No check names .*a.test.js/],
  [['-'], inChecks('test_a.py'), /^1 warning: No check names .*test_a.py/],
  [[a, a], blank(a), /^4 warning: Steps 1 and 2 both name test\/a.test.js/],
  [[a, a], inChecks(`2/${a}`), /^3 error: .*does not exist until step 2/],
  [[`\`sh ${checks}/1/rnu.sh\``], inChecks('1/run.sh'), /^3 error: .*does not exist.*Did you mean ".*run.sh"/],
  [['test/'], blank('test/.gitkeep'), /^3 error: test holds no test file/],
])('problem %#', async ([cells, files, problem]) => {
  expect(said(await read(withChecks(...cells), files))).toEqual([expect.stringMatching(problem)])
})

test.for([
  [[`${a}::one`, `${a}::two`], blank(a)],
  [[a, `keeps: ${a}`], blank(a)],
  [[`\`node --test ./${a}\``], inChecks(`1/${a}`)],
  [['-'], { ...blank(a), ...inChecks(`1/${a}`) }],
])('no warning %#', async ([cells, files]) => {
  expect(said(await read(withChecks(...cells), files))).toEqual([])
})

async function readLinked(text, files, links) {
  const top = makeFolder({ ...files, 'repo/CHAIN.md': text })
  for (const [link, target] of Object.entries(links)) symlinkSync(join(top, target), join(top, link))
  return readPlan(join(top, 'repo/CHAIN.md'), join(top, 'repo'))
}

test('a checks folder outside the repository', async () => {
  const front = '---\nchecks: ../hidden\n---\n'
  const files = blank(`hidden/1/${a}`, 'hidden/b.test.js')
  const plan = await readLinked(front + withChecks(a, '../hidden/b.test.js', `\`node ../hidden/1/${a}\``), files, {})
  expect(plan.sealed).toEqual([`../hidden/1/${a}`, '../hidden/b.test.js'])
  expect(each(plan, 'files')).toEqual([[{ from: `../hidden/1/${a}`, to: a }], [], []])
  expect(plan.problems.filter(({ severity }) => severity === 'error').map(({ line }) => line)).toEqual([7, 8])
})

test.for([
  ['a.test.js', { 'repo/a.test.js': 'out/a.test.js' }],
  ['link/a.test.js', { 'repo/link': 'out' }],
  ['test/', { 'repo/test/link': 'out' }],
  ['-', { [`repo/${checks}/1/a.csv`]: 'out/a.test.js' }],
])('a link that leaves the repository is refused: %s', async ([cell, links]) => {
  const plan = await readLinked(withChecks(cell), blank('out/a.test.js', 'repo/test/b.js', `repo/${checks}/1/x`), links)
  expect(said(plan)).toEqual([expect.stringMatching(/error: .*link/)])
  expect(plan.sealed).toEqual([`${checks}/1/x`])
})

test('a link inside the repository seals the file that it points to', async () => {
  const plan = await readLinked(withChecks('a.test.js'), blank(`repo/${a}`), { 'repo/a.test.js': `repo/${a}` })
  expect(plan).toMatchObject({ problems: [], sealed: [a], chain: { steps: [{ checks: [{ path: a, files: [a] }] }] } })
})

test('a checks folder that is a link must be named by its real path', async () => {
  const plan = await readLinked(`---\nchecks: c\n---\n${withChecks('-')}`, blank('out/1/x'), { 'repo/c': 'out' })
  expect(said(plan)).toEqual([expect.stringMatching(/^2 error: .*Write "checks: ..\/out"/)])
})
