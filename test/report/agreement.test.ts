import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { drawChains, playAttempt, policies } from '../../benchmarks/synthetic-attempts.mjs'
import { attemptOutcome, exportRows, readStudy, summariseAttempts } from '../../src/measures/index.js'
import { summarizeMasked } from '../../src/report/model/mask.js'
import { readReportModel } from '../../src/report/model/report-model.js'
import { isFalseDone } from '../../src/report/model/turns.js'
import { readSubject } from '../../src/report/subjects.js'
import { plainStyle } from '../../src/report/text/style.js'
import { readRun } from '../../src/run/index.js'
import { restore } from '../compatibility/stored.js'
import { simulate, worlds } from '../engine/simulation.js'
import { makeStudy } from '../measures/journals.js'
import { makeFolder, writeFiles } from '../support/files.js'
import { journalText, script } from './journals.js'

async function renderAll(folder) {
  const subject = await readSubject(folder)
  const [text, markdown, html, xml] = await Promise.all(
    ['text', 'md', 'html', 'junit'].map((format) => subject.render(format, plainStyle)),
  )
  const rows = html.split(/(?=<details class="step\b)/).slice(1)
  const page = rows.map((row) => ({
    status: /data-status="([^"]*)"/.exec(row)?.[1],
    word: /class="pill[^"]*">([^<]*)/.exec(row)?.[1],
  }))
  return { json: subject.data, text, markdown, html, page, xml }
}

const words = { passed: 'Passed', failed: 'Failed', blocked: 'Blocked', error: 'Error', pending: 'Not ' }
const junitTags = { passed: 'system-out', failed: 'failure', blocked: 'skipped', error: 'error', pending: 'skipped' }

/** Holds every format of each attempt that has a journal to `steps.csv`, and gives the statuses there. */
async function expectAgreement(folder) {
  const { rows } = readStudy(folder)
  exportRows(folder, rows)
  const [header, ...lines] = readFileSync(join(folder, 'steps.csv'), 'utf8').trim().split('\r\n')
  const statuses = lines.map((line) => line.split(',')[header.split(',').indexOf('status')])
  for (const attempt of summariseAttempts(rows)) {
    const path = join(folder, 'attempts', attempt.attemptId)
    const { json, text, markdown, html, page, xml } = await renderAll(path)
    const { steps } = readReportModel(path)
    const cases = [...xml.matchAll(/<testcase [^>]*><([\w-]+)/g)].map(([, tag]) => tag)
    expect(json.attemptOutcome).toBe(attemptOutcome(attempt))
    for (const [index, row] of attempt.rows.entries()) {
      const status = statuses[rows.indexOf(row)]
      const word = json.voided ? 'Void' : words[status]
      const step = json.steps[index]
      expect(step.status.replace(/verified|no-regressions/, 'passed')).toBe(status)
      expect(page[index]).toEqual({ status: step.status, word: expect.stringContaining(word) })
      expect(text).toMatch(new RegExp(`^\\S+ ${row.step} .*  ${word.toLowerCase()}`, 'm'))
      expect(markdown).toMatch(new RegExp(`^\\| ${row.step}(-?r\\d*)? \\|.*\\*\\*${word}`, 'm'))
      expect(cases[index]).toBe(junitTags[status])
      expect(step.rounds).toBe(row.rounds)
      const rounds = steps[index].turns.flatMap(({ round }) => round ?? [])
      const total = (of) => rounds.reduce((sum, round) => sum + of(round), 0)
      if (row.seconds !== null) expect(total(({ workedMs }) => workedMs) / 1000).toBeCloseTo(row.seconds)
      if (row.cost !== null) expect(total(({ usage }) => usage.cost)).toBeCloseTo(row.cost)
      if (status === 'passed' || status === 'failed')
        expect(isFalseDone(steps[index].turns.at(-1))).toBe(status === 'failed' && row.claimedDone)
    }
    const passed = attempt.rows.filter(({ status }) => status === 'passed').length
    const score = passed === steps.length ? /steps? passed\./ : `${passed} of ${steps.length} step`
    if (!json.voided) for (const each of [text, markdown, html]) expect(each).toMatch(score)
  }
  return statuses
}

const studyOf = (journals) =>
  makeStudy(journals.map((each, index) => ({ attempt: index + 1, ...(Array.isArray(each) ? { events: each } : each) })))
const alone = (length) => script(Array(length).fill({}), { policy: policies.alone })
const failure = (step, test, more = {}) => ({ step, test, message: 'wrong', ...more })

test('an attempt that misses only its first step has five that passed, in every format', async () => {
  const run = alone(6)
  for (const step of '123456') {
    const failures = [failure('1', 't1', { inherited: step !== '1' })]
    run.start(step).end(step).grade(step, [], { failures }).keep(step)
  }
  const folder = studyOf([run.add({ type: 'finished' }).events])
  expect(await expectAgreement(folder)).toEqual(['failed', ...Array(5).fill('passed')])
  const { text } = await renderAll(`${folder}/attempts/a0`)
  expect(text).toMatch(/5 of 6 steps passed\. Step 1 failed\..*passed, with 1 failure left by earlier steps/s)
})

test('attempts agree with steps.csv in every arm', async () => {
  const [chain] = drawChains({ repositories: 1, chainsEach: 1, steps: 4, seed: 2 })
  const journals = Object.entries(policies).flatMap(([arm, policy]) =>
    [1, 2].map((seed) => ({ arm, events: playAttempt({ chain, policy, seed, weakness: 12 }) })),
  )
  expect(new Set(await expectAgreement(studyOf(journals)))).toEqual(new Set(['passed', 'failed', 'blocked']))
})

test('attempts agree with steps.csv through outages, kills, limits and changed tests', async () => {
  const journals = fc.sample(worlds, { numRuns: 24, seed: 20 }).map((world, index) => {
    const steps = world.steps.map((step) => ({ ...step, person: false }))
    const { events } = simulate({ ...world, steps, isBenchmark: true, moves: [] })
    // The simulation gives every step's test one name.
    const named = JSON.parse(JSON.stringify(events).replace(/"test":"t","step":"(\d)"/g, '"test":"t$1","step":"$1"'))
    return index % 6 === 0 ? named.slice(0, Math.max(named.length - 4, 2)) : named
  })
  expect(new Set(await expectAgreement(studyOf(journals)))).toEqual(new Set(Object.keys(words)))
})

test('forks, void attempts, unapproved edits and agents that cannot start agree with steps.csv', async () => {
  const needsApproval = { paths: ['old'], diff: '', failures: [failure('suite', 'old')] }
  const edited = script([{}, { buildsOn: ['1'] }])
    .start('1')
    .end('1')
    .grade('1', [], { needsApproval })
  const trunk = alone(2).round('1', [['1', 't1']])
  const parent = { path: '../a1/journal.jsonl', sequence: trunk.events.length }
  const fork = script([{}, {}])
    .round('1', [['1', 't1']])
    .relaunch()
    .pass('1')
    .pass('2')
    .add({ type: 'finished' })
  const folder = studyOf([
    edited.add({ type: 'finished' }).events,
    trunk.keep('1').pass('2').add({ type: 'finished' }).events,
    { parent, events: fork.events.slice(parent.sequence) },
    { parent, events: [] },
    { parent, events: [], error: 'No image' },
    alone(2).add({ type: 'halted', step: '1', message: 'No login' }).add({ type: 'finished' }).events,
    alone(2).pass('1').add({ type: 'voided', message: 'Tampered' }).events,
  ])
  expect((await expectAgreement(folder)).join(' ')).toBe(
    'failed blocked failed passed passed passed pending pending error blocked error blocked error error',
  )
  const { json, html } = await renderAll(`${folder}/attempts/a0`)
  expect(json).toMatchObject({ outcome: 'failed', steps: [{ waitsFor: null, failures: [{ test: 'old' }] }, {}] })
  expect(html).not.toContain('Waiting')
  expect((await renderAll(`${folder}/attempts/a4`)).text).toContain('No image')
})

test('a Harbor task whose last verifier says nothing of a failed step is not complete', async () => {
  const folder = studyOf([
    alone(2)
      .round('1', [['1', 't1']])
      .keep('1')
      .pass('2')
      .add({ type: 'finished' }).events,
  ])
  const outcome = async () => (await readSubject(`${folder}/attempts/a0`)).data.attemptOutcome
  expect(await outcome()).toBe('completed')
  const planned = JSON.parse(readFileSync(`${folder}/benchmark.json`, 'utf8'))
  planned.chains[0].task = { hostTools: true, strategy: 'mean' }
  writeFiles(folder, { 'benchmark.json': JSON.stringify(planned) })
  expect(await outcome()).toBe('failed')
  await expectAgreement(folder)
})

test('a real benchmark’s attempts agree with its steps.csv', async () => {
  const top = makeFolder()
  restore('benchmark', top)
  expect(await expectAgreement(join(top, 'out'))).toContain('failed')
})

test('a run’s page and JSON agree with `status`, whatever agents and people have done', async () => {
  for (const world of fc.sample(worlds, { numRuns: 12, seed: 20 })) {
    const { events } = simulate({ ...world, isBenchmark: false })
    const decided = events.findLastIndex(({ type }) => ['approved', 'rejected', 'answered'].includes(type))
    const folder = makeFolder({ 'journal.jsonl': journalText(events.slice(0, decided + 1 || undefined)) })
    const status = summarizeMasked(readRun(folder))
    const { json, page } = await renderAll(folder)
    expect(json).toMatchObject(status)
    expect(page.map((row) => row.status)).toEqual(status.steps.map((step) => step.status))
  }
})
