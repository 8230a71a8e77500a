import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { buildOutline } from '../../../../src/engine/index.js'
import { readPlan, saveAnswer } from '../../../../src/plan/index.js'
import { runHtml } from '../../../../src/report/html/run.js'
import { runMarkdown } from '../../../../src/report/markdown/run.js'
import { plainStyle } from '../../../../src/report/text/style.js'
import { summaryText } from '../../../../src/report/text/summary.js'
import { makeFolder } from '../../../support/files.js'
import { asked, probedNight, result } from '../../probed.js'

const answer = (command, outcome) => ({ command, outcomes: [outcome] })

function writePlan() {
  const root = makeFolder()
  const path = join(root, 'CHAIN.md')
  writeFileSync(path, '| # | Request | Check |\n|---|---|---|\n| 1 | Do 1 | |\n| 2 | Do 2 | |\n')
  return { root, path }
}

async function outlineFirstStep(root, path) {
  const project = { root, plan: await readPlan(path, root), copies: [] }
  const [{ request, keys }] = buildOutline(project, new Map(), false).steps
  return { request, keys }
}

test('what the plan has answered since the run is no longer offered', async () => {
  const { root, path } = writePlan()
  const questions = ['empty', 'half', 'open'].map((command) => asked('1', command, ['0', '1']))
  const results = questions.map(({ id, command }) => result('1', command, '', '0', { questionId: id }))
  const later = [result('1', 'half', '0', '1', { questionId: '1-half' }), result('2', 'tax', '3', '4')]
  const run = probedNight([{ questions, results }, { results: later }], path)
  const shown = () => summaryText(run.finish().summary, plainStyle)
  expect(shown().match(/(?<=\$ )\w+/g)).toEqual(['half', 'tax', 'half', 'empty', 'open'])

  await saveAnswer(root, path, '1', answer('empty', '1'))
  await saveAnswer(root, path, '2', answer('half', '1'))
  await saveAnswer(root, path, '2', answer('tax', '3'))
  expect(shown().match(/(?<=\$ )\w+/g)).toEqual(['open'])
  expect(shown()).toContain('The plan has new answers for steps 1, 2')
  expect(shown()).toMatch(/Next:\n +tieoff resume +# grade the work by your new answers/)
})

test('a step that an answer verified says so, and only its page repeats the answer', async () => {
  const { root, path } = writePlan()
  await saveAnswer(root, path, '1', { question: 'Is nothing free?', ...answer('empty', 'yes\n\nfree') })
  const outlined = await outlineFirstStep(root, path)
  const checks = [{ kind: 'example', name: 'empty', source: 'person' }]
  const model = probedNight([{ ...outlined, checks, results: [], verdict: { proof: ['empty'] } }], path).finish()
  const [text, markdown, page] = [summaryText(model.summary, plainStyle), runMarkdown(model), runHtml(model, [])]
  expect(text).toMatch(/^✔ 1 .* verified by your answer$/m)
  expect(text).not.toContain('new answers')
  expect(markdown).toMatch(/\| 1 \| Do 1 \|.*Verified by your answer/)
  expect(page).toMatch(/Your answers<\/dt><dd><pre>- Question: Is nothing free\?[^<]*free\n +```<\/pre>/)
})

test('an answer in which a secret is masked is new only once it has changed', async () => {
  const { root, path } = writePlan()
  await saveAnswer(root, path, '1', answer('login', 'dummy-4f9c2b7e'))
  const { request, keys } = await outlineFirstStep(root, path)
  const run = probedNight([{ request: request.replace('dummy-4f9c2b7e', '[secret]'), keys }], path)
  const isNew = () => run.finish().summary.steps[0].hasNewAnswers
  expect(isNew()).toBe(false)
  await saveAnswer(root, path, '1', answer('login', 'ok'))
  expect(isNew()).toBe(true)
})

test('a question that was answered in words with a secret is still offered in the morning', async () => {
  const { root, path } = writePlan()
  await saveAnswer(root, path, '1', { command: 'login', outcomes: [], words: 'As dummy-4f9c2b7e' })
  const questions = [asked('1', 'login', ['0', '1'], { words: 'As [secret]' })]
  const run = probedNight([{ ...(await outlineFirstStep(root, path)), questions }], path)
  const isAnswered = () => run.finish().summary.steps[0].examinerQuestions[0].isAnswered
  expect(isAnswered()).toBe(false)
  await saveAnswer(root, path, '1', { command: 'login', outcomes: [], words: 'As a guest' })
  expect(isAnswered()).toBe(true)
})
