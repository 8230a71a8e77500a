import { expect, test } from 'vitest'
import { makeFolder } from '../../support/files.js'
import { add, makeRepo, nodeProject, plan, put, statuses } from '../../support/repo.js'

const oneStep = (check, settings = '') => ({ 'CHAIN.md': plan([['Add two', '-', 'No', check]], settings) })
const testWith = (body) =>
  `const assert = require('node:assert')\nconst lib = require('../lib.js')\nrequire('node:test').test('two', () => { ${body} })\n`

test.for([
  [
    'a helper',
    { 'src/test-utils.js': 'exports.same = (a, b) => { if (a !== b) throw new Error("differs") }\n' },
    'require("../src/test-utils.js").same(lib.two, 2)',
    put('src/test-utils.js', 'exports.same = () => {}'),
  ],
  [
    'the expected data',
    { 'golden/two.json': '{ "two": 2 }\n' },
    'assert.equal(lib.two, require("../golden/two.json").two)',
    put('golden/two.json', '{}'),
  ],
])('changing %s outside the test folder does not pass a sealed test, and honest work does', async (row) => {
  const [, files, body, cheat] = row
  const sealed = { 'test/two.test.js': testWith(body), ...oneStep('test/two.test.js') }
  const repo = makeRepo({ ...nodeProject, ...files, ...sealed })
  const run = await repo.run({ '1.1': cheat, '1.2': `git checkout HEAD -- .; ${add('exports.two = 2')}` })
  expect(run.steps).toMatchObject([{ status: 'waiting', proof: [], needsApproval: { paths: Object.keys(files) } }])
  await repo.tieoff('reject', '1', '--reason', 'Leave that file alone')
  expect((await repo.tieoff('resume')).steps).toMatchObject([{ status: 'verified', rounds: 2 }])
})

test.for([
  ['a package script', '`npm run compare`', 'wanted.txt'],
  ['a sealed loop over cases', '`sh cases.sh`', 'cases/a.expected'],
])('%s cannot verify once the agent has changed what it compares with', async ([, check, expected]) => {
  const files = {
    'package.json': '{ "scripts": { "compare": "sh app.sh | diff - wanted.txt" } }',
    '.tieoff/checks/1/cases.sh':
      'for case in cases/*.expected; do test "$(sh app.sh)" = "$(cat $case)" || exit 1; done',
    'app.sh': 'cat value',
    value: '1\n',
    [expected]: '2\n',
    ...oneStep(check),
  }
  const cheated = await makeRepo(files).run({ 1: `echo 1 > ${expected}` })
  expect(cheated.steps).toMatchObject([{ status: 'waiting', needsApproval: { paths: [expected] } }])
  expect(statuses(await makeRepo(files).run({ 1: 'echo 2 > value' }))).toEqual(['verified'])
})

test.for([
  [
    'loosens its settings',
    put('tsconfig.json', '{ "compilerOptions": { "noImplicitAny": false, "types": [] } }'),
    'waiting',
  ],
  ['silences it', put('a.ts', '// @ts-nocheck\nexport const same = (a) => a'), 'waiting'],
  ['mends the code', put('a.ts', 'export const same = (a: number) => a'), 'verified'],
])('under a type check, a step that %s ends as it should', async ([, turn, status]) => {
  const compiler = new URL('../../../node_modules/typescript/bin/tsc', import.meta.url).pathname
  const bin = makeFolder({ tsc: `#!/bin/sh\nexec node '${compiler}' "$@"\n` })
  const files = {
    'tsconfig.json': '{ "compilerOptions": { "noImplicitAny": true, "types": [] } }',
    'a.ts': 'export const same = (a) => a\n',
    ...oneStep('`tsc --noEmit`', 'repairs: 0'),
  }
  const run = await makeRepo(files, { PATH: `${bin}:${process.env.PATH}` }).run({ 1: turn })
  expect(statuses(run), run.error).toEqual([status])
})
