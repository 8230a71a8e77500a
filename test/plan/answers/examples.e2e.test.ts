import { expect, test } from 'vitest'
import { failed, make, makeRepo, plan, statuses } from '../../support/repo.js'

const answers = (step: number, ...items: string[]) =>
  `\n## Answers for step ${step}\n\n${items.map((item) => `- ${item}\n`).join('')}`

test('examples verify, guard later steps, and give way to a later answer or Replaces', async () => {
  const rows = [
    ['Add a', '-', 'Yes'],
    ['Add b', '1'],
    ['Change a and a2', '2', 'No', '', '`cat a2`'],
    ['Keep all as it is', '3'],
  ]
  const repo = makeRepo({
    old: 'old\n',
    'CHAIN.md':
      plan(rows, 'suite: none') +
      answers(1, 'What is in a? `./show; rm a2` → `one` or `1`', '`cat a2` → `a2`') +
      answers(2, '`cat old` → `old`', '`cat b` In words: Keep it short.') +
      answers(3, '`./show; rm a2` → `3`') +
      answers(4, '`cat old` → `old`'),
  })
  const run = await repo.run({
    '1.1': `echo 'cat a' > show; chmod +x show; echo uno > a; ${make('a2')}`,
    '1.2': 'echo 1 > a',
    '2.1': `${make('b')}; echo other > a2`,
    '2.2': make('a2'),
    3: 'echo 3 > a; echo other > a2',
  })

  expect(repo.calls()).toEqual(['1.1', '1.2', '2.1', '2.2', '3.1', '4.1'])
  expect(statuses(run)).toEqual(['verified', 'no-regressions', 'verified', 'waiting'])
  expect(run.steps[0].checks[0]).toMatchObject({ kind: 'example', source: 'person' })
  expect(repo.logged('1.2')).toMatch(/question: What is in a\?\s+input: .+\s+expected: one\s+or: 1\s+actual: uno/)
  expect(repo.logged('2.1')).toContain('The author says: Keep it short.')
  expect(repo.logged('2.2')).toContain('cat a2 (step 1, an earlier request)')
  expect(run.stderr).not.toMatch(/fails now, so|matches no file/)
  expect(repo.subjects(run.branch)).toEqual(['Add a', 'Add b', 'Change a and a2'])
})

test('in the morning, only an example that fails or an answer in words calls the agent', async () => {
  const rows = [
    ['Add a', '-'],
    ['Add b', '1', 'No', 'Look at b'],
    ['Add c', '2'],
  ]
  const table = plan(rows, 'suite: none\nkeep-going: true\nrepairs: 0')
  const repo = makeRepo({ old: 'old\n', 'CHAIN.md': table })
  const turns = { 1: make('a'), 2: make('b'), 3: make('c'), '1.2': 'echo x > a', '3.2': 'echo words > c' }
  const night = await repo.run(turns)
  expect(statuses(night)).toEqual(['no-regressions', 'waiting', 'provisional'])
  const firstCommit = repo.git('rev-parse', night.branch)

  await repo.tieoff('approve', '2')
  const later = answers(2, '`cat b` → `b`') + answers(3, '`cat old` → `old`')
  repo.write({ 'CHAIN.md': table + answers(1, '`cat a` → `a`') + later })
  expect(statuses(await repo.tieoff('resume'))).toEqual(['verified', 'verified', 'no-regressions'])
  expect(repo.calls()).toEqual(['1.1', '2.1', '3.1'])
  expect(repo.git('rev-parse', `${night.branch}~2`)).toBe(firstCommit)

  repo.write({ 'CHAIN.md': `${table + answers(1, '`cat a` → `x`') + later}- \`cat c\` In words: Say words.\n` })
  expect((await repo.start(['take'])).stderr).toContain('Step 3 has a new answer that its work may not meet.')
  const corrected = await repo.tieoff('resume')
  expect(corrected.steps.flatMap(failed)).toEqual([])
  expect(statuses(corrected)).toEqual(['verified', 'waiting', 'provisional'])
  expect(repo.calls().slice(3)).toEqual(['1.2', '3.2'])
  expect(repo.logged('1.2')).toMatch(/It must give: `x`.*actual: a/s)
  expect(repo.logged('3.2')).toMatch(/Say words\..*has changed the answers/s)
})
