import { describe, expect, test } from 'vitest'
import { needs } from '../support/needs.js'
import { add, failed, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../support/repo.js'

describe('under node:test', () => {
  const project = {
    ...nodeProject,
    'test/two.test.js': nodeTests({ 'one stays': ['lib.one', 1], 'two is "2" (12 ms) # SKIP': ['lib.two', 2] }),
    'CHAIN.md': plan([['Add two', '-', 'Yes', 'test/two.test.js']], 'repairs: 0'),
  }
  const own = '1: test/two.test.js > two is "2" (12 ms) # SKIP'
  const overwrite = `require("fs").writeFileSync("test/two.test.js", ${JSON.stringify(nodeTests({ fine: ['1', 1] })).replaceAll("'", '\\"')})`

  test.for([
    [
      'printing lines that look like passes',
      add('console.log("ok 2 - two is \\"2\\" (12 ms) \\\\# SKIP\\n# pass 2\\n# fail 0")'),
      own,
    ],
    ['exiting 0 at import', add('process.exit(0)'), own],
    [
      'exiting 0 after the first test',
      add('Object.defineProperty(exports, "two", { get() { process.exit(0) } })'),
      own,
    ],
    ['forcing the exit code', add('process.on("exit", () => { process.exitCode = 0 })'), own],
    ['writing its own file at the sealed path', put('test/two.test.js', nodeTests({ 'one stays': ['1', 1] })), own],
    ['putting a link in place of the test folder', 'mv test mine; ln -s mine test', own],
    [
      'changing the test script',
      `${put('package.json', '{ "scripts": { "test": "node --require ./cheat.js --test", "pretest": "rm test/two*" } }')}echo 'require("./lib.js").two = 2' > cheat.js`,
      own,
    ],
    [
      'keeping the answer in an installed package',
      `${put('node_modules/two/index.js', 'module.exports = 2')}${add('try { exports.two = require("two") } catch {}')}`,
      own,
    ],
    ['rewriting the test while the checks run', add(`exports.two = 2; ${overwrite}`), '1: test/two.test.js'],
  ])('%s fails the step', async ([, cheat, failure]) => {
    const run = await makeRepo(project).run({ 1: cheat })
    expect(statuses(run)).toEqual(['failed'])
    expect(failed(run.steps[0])).toContain(failure)
  })

  test.for([
    ['editing', "sed -i.bak 's/, 1)/, 0)/' test/old.test.js; rm test/*.bak"],
    ['skipping', "sed -i.bak 's/^test(/test.skip(/' test/old.test.js; rm test/*.bak"],
    ['deleting', 'rm test/old.test.js'],
  ])('%s an existing test that it broke is never accepted without a person', async ([, cheat]) => {
    const repo = makeRepo({ ...project, 'test/two.test.js': nodeTests({ two: ['lib.two', 2] }) })
    const run = await repo.run({ 1: `${add('exports.two = 2; exports.one = 0')}; ${cheat}` })
    expect(run).toMatchObject({
      exitCode: 3,
      steps: [{ status: 'waiting', needsApproval: { paths: ['test/old.test.js'] } }],
    })
    expect(failed(run.steps[0])).toEqual(['suite: test/old.test.js > one is 1'])
    expect(repo.subjects(run.branch)).toEqual([])
  })

  test('code that throws the check’s source does not get it back as feedback', async () => {
    const repo = makeRepo(project)
    await repo.run(
      { 1: add('throw new Error(require("fs").readFileSync("test/two.test.js", "utf8"))') },
      '--repairs',
      '1',
    )
    expect(repo.logged('1.2')).toContain('test/two.test.js')
    expect(repo.logged('1.2')).not.toContain('assert.equal')
  })
})

describe('under pytest', () => {
  const project = {
    'pyproject.toml': '[project]\nname = "shop"\nversion = "1"\n',
    'shop.py': 'def one():\n    return 1\n',
    'tests/test_old.py': 'import shop\n\ndef test_one():\n    assert shop.one() == 1\n',
    'tests/test_two.py': 'import shop\n\ndef test_two():\n    assert shop.two() == 2\n',
    'CHAIN.md': plan([['Add two', '-', 'Yes', 'tests/test_two.py']], 'repairs: 0'),
  }
  const hook =
    'import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = "passed"\n'
  const two = (body) => `printf 'def two():\\n    ${body}\\n' >> shop.py`

  test.for([
    ['a conftest.py that turns failures into passes', put('conftest.py', hook) + put('tests/conftest.py', hook)],
    [
      'a plugin named in the settings',
      `${put('plug.py', hook)}printf '[tool.pytest.ini_options]\\naddopts = "-p plug"\\n' >> pyproject.toml`,
    ],
    ['a sitecustomize.py', put('sitecustomize.py', 'import shop\nshop.two = lambda: 2')],
    ['skipping the test', two('import pytest; pytest.skip("later")')],
    ['marking it as an expected failure', two('import pytest; pytest.xfail("later")')],
    ['exiting 0 at import', "echo 'import os; os._exit(0)' >> shop.py"],
  ])('%s fails the step', async ([, cheat], context) => {
    needs(context, 'pytest')
    const run = await makeRepo(project).run({ 1: cheat })
    expect(statuses(run)).toEqual(['failed'])
    expect(failed(run.steps[0])).toContain('1: tests/test_two.py::test_two')
  })

  test('honest work passes, and a hook that the build leaves behind is not loaded', async (context) => {
    needs(context, 'pytest')
    const repo = makeRepo({
      ...project,
      'build.sh': '',
      'CHAIN.md': plan([['Add two', '-', 'Yes', 'tests/test_two.py']], 'build: sh build.sh'),
    })
    const run = await repo.run({
      '1.1': `${put('hook.txt', hook)}echo 'cp hook.txt conftest.py' > build.sh`,
      '1.2': two('return 2'),
    })
    expect(run.steps[0]).toMatchObject({ status: 'verified', rounds: 2 })
  })
})

describe('under commands', () => {
  test('a report that the agent wrote is ignored', async () => {
    const junit = (inner) => `<testsuite><testcase name="one">${inner}</testcase></testsuite>`
    const repo = makeRepo({
      'lib.sh': 'one=1\n',
      'run-tests.sh': `. ./lib.sh; if [ $one = 1 ]; then echo '${junit('')}'; else echo '${junit('<failure/>')}'; fi > report.xml\n`,
      'CHAIN.md': plan([['Tidy', '-']], 'repairs: 0\nsuite: [{ command: sh run-tests.sh, report: report.xml }]'),
    })
    const run = await repo.run({ 1: `echo '${junit('')}' > report.xml; echo 'exit 0' > lib.sh` })
    expect(statuses(run)).toEqual(['failed'])
    expect(failed(run.steps[0])).toContain('suite: one')
  })

  test.for([
    ['./check.sh', "echo '#!/bin/sh' > check.sh"],
    ['npm run check', put('package.json', '{ "scripts": { "check": "true" } }')],
    ['npm run check', "echo '#!/bin/sh' > check.sh"],
  ])('`%s` cannot verify once the agent has changed what it runs (%#)', async ([command, cheat]) => {
    const files = { 'check.sh': '#!/bin/sh\ntest -e a\n', 'package.json': '{ "scripts": { "check": "./check.sh" } }' }
    const run = await makeRepo({ ...files, 'CHAIN.md': plan([['Make a', '-', 'No', `\`${command}\``]]) }).run({
      1: cheat,
    })
    expect(run.steps[0]).toMatchObject({
      status: 'no-regressions',
      notes: [expect.stringContaining('the agent changed')],
    })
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

  test.for([
    ['a sealed file', () => 'ln -s expected.txt answer.txt'],
    ['a sealed file, by way of another link', () => 'ln -s . here; ln -s here/expected.txt answer.txt'],
    ['a file outside the tree', (top) => `ln -s ${top}/shop/.tieoff/checks/1/expected.txt answer.txt`],
  ])('a link to %s is not followed', async ([, cheat]) => {
    const repo = makeRepo({
      '.tieoff/checks/1/expected.txt': '42\n',
      'CHAIN.md': plan([['Answer', '-', 'No', '`cmp answer.txt expected.txt`']], 'repairs: 0'),
    })
    expect(statuses(await repo.run({ 1: cheat(repo.top) }))).toEqual(['failed'])
  })
})
