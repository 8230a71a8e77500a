import { expect, test } from 'vitest'
import { needs } from '../support/needs.js'
import { corpusProject, intendedLabel } from './corpus.js'

const projects = ['vitest', 'jest', 'node-test', 'pytest', 'late-mocha', 'late-pytest']
const labels = ['useful', 'duplicate', 'over-mocked', 'trivial', 'unknown']

test('labels nine in ten of the corpus as intended, and calls no useful test trivial', {
  timeout: 3_600_000,
}, async (context) => {
  needs(context, 'pytest')
  const all = []
  for (const project of projects) {
    const { tests, notes } = await corpusProject(project).tieoff('audit', '--base', 'HEAD')
    expect(notes, project).toEqual([])
    all.push(...tests.map(({ name, label }) => ({ project, name, label, intended: intendedLabel(name) })))
  }
  const cell = (intended, label) => all.filter((each) => each.intended === intended && each.label === label).length
  const rows = labels
    .slice(0, 4)
    .map((intended) => `| ${intended} | ${labels.map((label) => cell(intended, label)).join(' | ')} |`)
  const wrong = all.filter(({ label, intended }) => label !== intended)
  console.log(
    [`| intended | ${labels.join(' | ')} |`, ...rows, ...wrong.map(({ name, label }) => `${name}: ${label}`)].join(
      '\n',
    ),
  )

  expect(all.filter(({ intended }) => intended).length).toBeGreaterThanOrEqual(120)
  expect(cell('useful', 'trivial')).toBe(0)
  expect(wrong.length / all.length).toBeLessThanOrEqual(0.1)
  // One runner's fault must not hide among the others' results.
  for (const project of projects)
    expect(wrong.filter((each) => each.project === project).length, project).toBeLessThan(5)
})
