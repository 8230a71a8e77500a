import { expect, test } from 'vitest'
import { buildExaminationPrompt } from '../../src/examiner/prompt/build-prompt.js'
import { parsePlan } from '../../src/plan/read-plan.js'
import { makeFolder } from '../support/files.js'
import { plan } from '../support/repo.js'

async function promptFor(rows, index, settings = '', services = []) {
  const root = makeFolder()
  const { chain } = await parsePlan(plan(rows, settings), `${root}/CHAIN.md`, root)
  return buildExaminationPrompt(chain, chain.steps[index], services)
}

test('the prompt has the request, the backlog, the instructions and the services, and no check', async () => {
  const rows = [['Add carts'], ['Add totals', '1', 'No', '`./sum 41` → `42`'], ['Add tax']]
  const prompt = await promptFor(rows, 1, 'instructions: Use cents.', [{ name: 'web-app', isUp: true }])
  expect(prompt).toContain('<request step="2">\nAdd totals\n</request>')
  expect(prompt).toContain('Step 1 (earlier): Add carts\nStep 2: the one that you examine.\nStep 3 (later): Add tax')
  expect(prompt).toContain('Use cents.')
  expect(prompt).toContain('$WEB_APP_URL')
  expect(prompt).not.toMatch(/sum 41|42|fails it/)
})

test('a step that keeps behaviour is probed for what exists', async () => {
  expect(await promptFor([['Split the module', '-', 'No', 'keeps: behaviour']], 0)).toContain('any difference')
})

test('a long backlog is bounded, and keeps the nearest steps and the whole of the request', async () => {
  const rows = Array.from({ length: 140 }, (_, index) => [
    index === 131 ? 'Short.' : `Do ${'this '.repeat(90)}end${index}`,
  ])
  const prompt = await promptFor(rows, 130)
  expect(prompt.length).toBeLessThan(36_000)
  expect(prompt).toContain('end130\n</request>')
  expect(prompt).toContain('Step 132 (later): Short.')
  expect(prompt).toContain('20 steps further away are left out')
})
