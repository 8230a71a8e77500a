import { readFileSync, symlinkSync } from 'node:fs'
import fc from 'fast-check'
import { micromark } from 'micromark'
import { gfm, gfmHtml } from 'micromark-extension-gfm'
import { SaxesParser } from 'saxes'
import { expect, test } from 'vitest'
import { writeStudy } from '../../benchmarks/synthetic-study.mjs'
import { parsePlan } from '../../src/plan/read-plan.js'
import { figure, figureText } from '../../src/report/bench/format.js'
import { runHtml } from '../../src/report/html/run.js'
import { junit, runSuites } from '../../src/report/junit.js'
import { prose, table, text } from '../../src/report/markdown/markup.js'
import { runMarkdown } from '../../src/report/markdown/run.js'
import { findingsHeadline } from '../../src/report/model/findings.js'
import { readSubject } from '../../src/report/subjects.js'
import { runText } from '../../src/report/text/run.js'
import { plainStyle } from '../../src/report/text/style.js'
import { oneLine } from '../../src/support/text.js'
import { makeFolder, writeFiles } from '../support/files.js'
import { script } from './journals.js'
import { hostile } from './shop.js'

const rendered = (markdown) =>
  micromark(markdown, { extensions: [gfm()], htmlExtensions: [gfmHtml()], allowDangerousHtml: true })
const tagsOf = (html) => [...new Set([...html.matchAll(/<(\w+)/g)].map(([, tag]) => tag))].sort()
const wordsOf = (html) =>
  html
    .replace(/<[^>]*>|\u2060/g, '')
    .replace(/&(lt|gt|quot|amp);/g, (_, name) => ({ lt: '<', gt: '>', quot: '"', amp: '&' })[name])

/** Each case of a JUnit file as `name: result`, by a strict XML parser. */
function casesOf(xml) {
  const cases = []
  const parser = new SaxesParser()
  parser.on('opentag', ({ name, attributes }) => {
    if (name === 'testcase') cases.push([attributes.name, 'passed'])
    if (['failure', 'error', 'skipped'].includes(name)) cases.at(-1)[1] = name
  })
  parser.write(xml).close()
  return cases
}
const resultsOf = (reportModel) => casesOf(junit(runSuites(reportModel))).map(([, result]) => result)

test('any text stays that text in a cell of GitHub’s Markdown', () => {
  const pieces = [
    ...'`|\\*_<>&[]()!~$#@=-+: \na1',
    '``',
    '<b>',
    '&amp;',
    'http://a.b',
    'www.a.b',
    'a@b.co',
    '\x1b[31m',
    '<!--',
  ]
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 10 }).map((parts) => parts.join(''))
  fc.assert(
    fc.property(texts, (raw) => {
      const html = rendered(table(['a', 'b', 'c'], [[text(raw), prose(raw), 'end']]))
      const [plain, written, last] = [...html.matchAll(/<td>(.*?)<\/td>/g)].map(([, cell]) => cell)
      expect(tagsOf(plain)).toEqual([])
      expect(wordsOf(plain)).toEqual(oneLine(raw))
      expect(last).toBe('end')
      expect(tagsOf(written).filter((tag) => tag !== 'code')).toEqual([])
      expect(wordsOf(written).replace(/[` ]/g, '')).toBe(oneLine(raw).replace(/[` ]/g, ''))
    }),
    { numRuns: 150 },
  )
})

test('the Markdown is the seven-column plan with its repair rows, and reads back as the chain', () => {
  const command = { kind: 'command', name: 'ls | wc', written: '`ls | wc` → `1`', source: 'person' }
  const steps = [
    { checks: [command], foundation: true },
    { id: 'pay', request: hostile, buildsOn: ['1'], checks: [command] },
  ]
  const broke = [['1', hostile, `\x1b[31m${hostile}`]]
  const markdown = runMarkdown(script(steps).pass('1').round('pay', broke).round('pay', broke).finish())
  const html = rendered(markdown)
  const rows = [...html.matchAll(/<tr>(.*?)<\/tr>/gs)].map(([, row]) => row.trim().split('\n').map(wordsOf))
  expect(rows.map((row) => [row.length, row[0], row[5]])).toEqual([
    [7, '#', 'Earlier checks re-run'],
    [7, '1', 'suite: passed'],
    [7, 'pay', '1, suite: 1 failed'],
    [7, 'pay-r', '1, suite: 1 failed'],
  ])
  expect(rows[2][1]).toBe(hostile)
  expect(rows[2][6]).toContain(`False "done". Broke step 1; fed back:${hostile} (step 1)`)
  expect(tagsOf(html)).toEqual([
    'br',
    'code',
    'h1',
    'li',
    'p',
    'strong',
    'table',
    'tbody',
    'td',
    'th',
    'thead',
    'tr',
    'ul',
  ])
  expect(markdown).not.toMatch(/@someone|#1\b|\| =/)
  const { chain, problems } = parsePlan(markdown, 'CHAIN.md', makeFolder())
  expect(problems).toEqual([])
  expect(
    chain.steps.map(({ id, buildsOn, foundation, checks }) => [id, buildsOn, foundation, checks[0].command]),
  ).toEqual([
    ['1', [], true, 'ls | wc'],
    ['pay', ['1'], false, 'ls | wc'],
  ])
})

test.each([100, 400])(
  'the Markdown of %i wordy steps fits a pull request, and keeps the step that failed',
  (length) => {
    const run = script(Array.from({ length }, () => ({ request: '語'.repeat(900) })))
    const markdown = runMarkdown(
      run
        .round(`${length}`, [['suite', 'old']])
        .round(`${length}`, [['suite', 'old']])
        .finish(),
    )
    expect(Buffer.byteLength(markdown)).toBeLessThan(65_536)
    expect(markdown).toContain(`| ${length}r |`)
    expect(markdown.includes('Left out for size')).toBe(length === 400)
  },
)

test('JUnit passes only accepted steps', () => {
  const steps = [{}, {}, { buildsOn: ['2'] }, { tasks: ['Look'] }, { request: `${hostile}\0\ud800\uffff` }]
  const failing = [['2', hostile, `\x1b[0m\0${hostile}`]]
  const run = script(steps).pass('1').round('2', failing).round('2', failing).round('4').start('5')
  expect(resultsOf(run.reportModel(true))).toEqual(['passed', 'failure', 'skipped', 'skipped', 'skipped'])
  expect(casesOf(junit(runSuites(run.reportModel()))).slice(4)).toEqual([
    [`Step 5: ${hostile}\ufffd\ufffd`, 'skipped'],
    ['The run', 'error'],
  ])
  expect(resultsOf(run.add({ type: 'halted', step: '5', message: 'No login' }).finish()).slice(4)).toEqual(['error'])
  expect(new Set(resultsOf(run.add({ type: 'voided', message: 'Void' }).finish()))).toEqual(new Set(['error']))

  const reopened = script([{}, {}]).pass('1').pass('2').add({ type: 'rejected', step: '1', reason: 'No' })
  expect(resultsOf(reopened.finish())).toEqual(['skipped', 'skipped'])
})

test.each([
  [{ type: 'rejected', step: '1', reason: 'No' }, 'Not finished until it is graded again'],
  [{ type: 'voided', message: 'Tampered' }, 'Void'],
])('no format shows a pass that was taken back by %j', (event, status) => {
  const reportModel = script([{}, {}]).pass('1').pass('2').add(event).finish()
  const [markdown, html] = [runMarkdown(reportModel), wordsOf(/<main>.*<\/main>/s.exec(runHtml(reportModel, []))[0])]
  for (const each of [markdown, html]) expect(each).toContain(status)
  for (const each of [markdown, html, runText(reportModel, plainStyle), JSON.stringify(reportModel.summary)])
    expect(each.replace('0 of 2 steps verified', '')).not.toMatch(/verified|[✅✔]/iu)
})

test('neither checks that could not run nor a failure without a defect read as a pass', () => {
  const unbuilt = script([{}, {}])
    .pass('1')
    .round('2', [['suite', 'build: make']])
  expect(runMarkdown(unbuilt.finish())).toMatch(/^\| 2 \|.*\| Could not run \|/m)
  expect(findingsHeadline({ outcome: 'failed', findings: [] })).toBe('Failed. No findings.')
})

test('findings read alike in every format, in a folder or in a run, and take in no other file', async () => {
  const png = Buffer.from('89504e470d0a1a0a', 'hex')
  const found = (weight, picture) => ({
    source: 'qa',
    title: `${weight} ${hostile}`,
    label: 'high',
    weight,
    picture,
    facts: [{ name: 'Actual', text: `\x1b[2J${hostile}\n\`\`\`\n<b>` }],
  })
  const findings = [
    found('good', 'findings.json'),
    found('advice', 'link.png'),
    found('defect', 'in.png'),
    found('advice', '../out.png'),
  ]
  const document = { format: 1, title: 'Shop', outcome: 'blocked', summary: ['No login.'], findings }
  const top = makeFolder({ 'qa/findings.json': JSON.stringify(document) })
  for (const path of ['out.png', 'qa/in.png']) writeFiles(top, { [path]: png })
  symlinkSync(`${top}/out.png`, `${top}/qa/link.png`)
  const subject = await readSubject(`${top}/qa`)
  const [plain, markdown, html, xml] = await Promise.all(
    ['text', 'md', 'html', 'junit'].map((format) => subject.render(format, plainStyle)),
  )
  for (const each of [plain, markdown, html]) {
    expect(each).toContain('Not everything could be judged. 1 confirmed defect, 2 to look at, 1 good.')
    expect(each).not.toContain('\x1b')
  }
  expect(plain).toMatch(/defect =cmd.*advice =cmd.*good =cmd/s)
  expect(tagsOf(rendered(markdown))).toEqual(['code', 'h1', 'p', 'pre', 'strong'])
  expect(html.match(/<img /g)).toHaveLength(1)
  expect(casesOf(xml).map(([, result]) => result)).toEqual(['passed', 'skipped', 'failure', 'skipped', 'error'])

  const run = script([{}])
    .start('1')
    .end('1')
    .grade('1', [], { findings: [found('advice')] })
    .keep('1')
  run.add({
    type: 'advised',
    step: '1',
    tree: run.events[0].start.tree,
    findings: [{ ...found('advice'), label: 'trivial' }],
  })
  expect(runMarkdown(run.finish())).toMatch(/\*\*high\*\*: advice.*\(step 1\).*\*\*trivial\*\*/s)
})

test('a benchmark is ranked and labelled as scripted in every format, and an unbegun attempt is no pass', async () => {
  const folder = makeFolder()
  writeStudy(folder, { repositories: 2, chainsEach: 1, steps: 12, attempts: 2, arms: ['alone', 'reference', 'named'] })
  const planned = JSON.parse(readFileSync(`${folder}/benchmark.json`, 'utf8'))
  planned.attempts.push({ ...planned.attempts[0], id: 'later', attempt: 3 })
  writeFiles(folder, { 'benchmark.json': JSON.stringify(planned) })
  const subject = await readSubject(folder)
  const [plain, markdown, xml] = await Promise.all(
    ['text', 'md', 'junit'].map((format) => subject.render(format, plainStyle)),
  )
  const named = subject.data.groups.find(({ arm }) => arm === 'named')
  expect(plain).toMatch(/synthetic-1, reference \(scripted\)\s+–/)
  expect(markdown).toContain(`| synthetic-1, named (scripted) | ${Math.round(named.completion.value * 100)}% (`)
  for (const each of [plain, markdown])
    expect(each).toMatch(/Ranking.*named.*reference.*Paired differences.*named minus alone/s)
  for (const each of [plain, markdown]) expect(each).toContain('Left out as unfinished: 1 attempt.')
  expect(xml).toContain('synthetic-1, alone (scripted)')
  expect(casesOf(xml).filter(([, result]) => result === 'skipped')).toEqual([['project-1-1, attempt 3', 'skipped']])
  const attempt = await readSubject(`${folder}/attempts/project-1-1-1-named-1`)
  for (const format of ['text', 'md', 'html'])
    expect(await attempt.render(format, plainStyle)).toContain('(scripted, or not known to be a model)')
})

test('a share is never rounded to all or none', () => {
  const shown = (value, low, high) => figureText(figure({ value, low, high, n: 1 }))
  expect(shown(1, 0.9991, 1)).toBe('100% (>99.9–100)')
  expect(shown(0.004, 0.0002, 0.996)).toBe('0.4% (<0.1–99.6)')
  expect(shown(0.5, null, null)).toBe('50%')
})
