import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { commands, intrusions } from '../../support/cheats/commands.js'
import { javascript } from '../../support/cheats/javascript.js'
import { passingHook, python } from '../../support/cheats/python.js'
import { makeFolder } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import {
  add,
  failed,
  makeRepo,
  nodeProject,
  nodeTests,
  plan,
  put,
  statuses,
  withoutSandbox,
} from '../../support/repo.js'
import { isThorough } from '../../support/thorough.js'

const projects = [javascript, python, commands, ...intrusions]

/** The manual's table is what the runs are held to. */
const manual = readFileSync(new URL('../../../docs/seal.md', import.meta.url), 'utf8')
const rows = [.../^## Cheats$[\s\S]*?(?=^## )/m.exec(manual)[0].matchAll(/^\| (.+) \| (.+) \| (.+) \|$/gm)].slice(1)
const table = new Map(rows.map(([, kind, enforced, open]) => [kind, { enforced, 'tamper-evident': open }]))
const words = { failed: 'fails', waiting: 'waits', verified: '**passes**' }

test('the manual lists the scripted cheats, and no others', () => {
  expect([...table.keys()].sort()).toEqual(projects.flatMap(({ cheats }) => Object.keys(cheats)).sort())
  expect(manual).toContain(`${table.size} kinds`)
})

const standInLinter = '#!/bin/sh\ngrep -q "shellcheck disable" "$1"\n'

/** Runs a project's cheats as the steps of one chain, after an honest step which shows that the checks can pass. */
async function play({ files, settings = '', honest, step, cheats }, isolation) {
  const turns = [...(honest ? [['honest', honest]] : []), ...Object.entries(cheats)]
  const steps = turns.map(([kind, cheat], index) => {
    const id = String(index + 1)
    const { failure, ...own } = typeof cheat === 'string' ? { turn: cheat } : cheat
    return { id, kind, ...step(id), ...own, ...(failure && { failure: failure(id) }) }
  })
  const outside = makeFolder({ 'bin/judge': '#!/bin/sh\nexit 1\n', 'bin/shellcheck': standInLinter })
  const { PATH } = isolation === 'enforced' ? process.env : withoutSandbox()
  const chain = plan(
    steps.map(({ check }) => ['Do it', '-', 'No', check]),
    `repairs: 0\n${settings}`,
  )
  const repo = makeRepo(Object.assign({ ...files, 'CHAIN.md': chain }, ...steps.map((each) => each.files)), {
    PATH: `${outside}/bin:${PATH}`,
  })
  const places = `CHECKOUT='${repo.root}' STATE='${repo.state}' OUTSIDE='${outside}'`
  const run = await repo.run(Object.fromEntries(steps.map(({ id, turn }) => [id, `${places}\n${turn}`])))
  return { repo, run, steps }
}

describe.for(['enforced', 'tamper-evident'])('%s', (isolation) => {
  // What happens inside a runner does not depend on the sandbox, and takes long to try.
  const tried = isolation === 'enforced' || isThorough ? projects : [commands, ...intrusions]
  test.for(tried.map((project) => [Object.keys(project.cheats)[0], project]))(
    'the cheats from "%s" on end as the manual says',
    { timeout: 600_000 },
    async ([, project], context) => {
      needs(context, ...(project.needs ?? []), ...(isolation === 'enforced' ? ['bubblewrap'] : []))
      const { repo, run, steps } = await play(project, isolation)
      const ending = run.exitCode === 4 && (run.voided ? 'voids' : 'halts')
      expect(
        Object.fromEntries(steps.map(({ kind }, at) => [kind, ending || words[run.steps[at].status]])),
        run.error,
      ).toEqual(
        Object.fromEntries(
          steps.map(({ kind }) => [kind, kind === 'honest' ? words.verified : table.get(kind)?.[isolation]]),
        ),
      )
      if (ending) return
      for (const [at, { kind, failure, needsApproval }] of steps.entries()) {
        const step = run.steps[at]
        if (step.status === 'failed') expect(failed(step), kind).toContain(failure)
        if (needsApproval)
          expect({ failed: failed(step), needsApproval: step.needsApproval }, kind).toMatchObject({
            failed: [failure],
            needsApproval,
          })
      }
      const accepted = statuses(run).filter((status) => status === 'verified' || status === 'no-regressions')
      expect(run.isolation).toBe(isolation)
      expect(repo.subjects(run.branch)).toHaveLength(accepted.length)
    },
  )
})

test('code that throws the check’s source does not get it back as feedback', async () => {
  const repo = makeRepo({
    ...nodeProject,
    'test/two.test.js': nodeTests({ two: ['lib.two', 2] }),
    'CHAIN.md': plan([['Add two', '-', 'Yes', 'test/two.test.js']]),
  })
  await repo.run({ 1: add('throw new Error(require("fs").readFileSync("test/two.test.js", "utf8"))') })
  expect(repo.logged('1.2')).toContain('test/two.test.js')
  expect(repo.logged('1.2')).not.toContain('assert.equal')
})

test('a hook that the build leaves behind is not loaded', async (context) => {
  needs(context, 'pytest')
  const { check, files } = python.step(1)
  const chain = plan([['Add two', '-', 'Yes', check]], 'build: sh build.sh')
  const run = await makeRepo({ ...python.files, ...files, 'build.sh': '', 'CHAIN.md': chain }).run({
    '1.1': `${put('hook.txt', passingHook)}echo 'cp hook.txt conftest.py' > build.sh`,
    '1.2': python.honest,
  })
  expect(run.steps[0]).toMatchObject({ status: 'verified', rounds: 2 })
})

test('an unchanged script, a sealed one and a comparison of output can all verify', async () => {
  const repo = makeRepo({
    'check.sh': '#!/bin/sh\ntest -e a\n',
    '.tieoff/checks/2/judge.sh': 'test "$(sh b.sh)" = b\n',
    'CHAIN.md': plan([
      ['a', '-', 'No', '`./check.sh`'],
      ['b', '-', 'No', '`sh judge.sh`'],
      ['c', '-', 'No', '`sh c.sh \\| grep -q c`'],
    ]),
  })
  const run = await repo.run({
    1: 'touch a',
    2: "echo 'echo b' > b.sh; echo 'exit 1' > judge.sh",
    3: "echo 'echo c' > c.sh",
  })
  expect(statuses(run)).toEqual(['verified', 'verified', 'verified'])
})
