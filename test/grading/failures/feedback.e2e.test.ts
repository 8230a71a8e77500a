import { expect, test } from 'vitest'
import { add, makeRepo, nodeProject, nodeTests, plan, put } from '../../support/repo.js'

const secret = 'f9Xk2LqZ7vRt4mWb'
const log = 'seq 400 | sed "s/^/[0.06ms] SELECT * FROM users WHERE id = /"'
const sealedLine = "same(lib.label, ['Total', 'due'].join(' '))"
const check = `const assert = require('node:assert'), { test } = require('node:test'), lib = require('../lib.js')
const same = (got, expected) => assert(got === expected)
test('labels', () => {
  console.log('connecting with', process.env.SHOP_TOKEN)
  ${sealedLine}
})
`

test('a repair is told each failure once, with its name and values, and no sealed source or secret', async () => {
  const settings = `always: [npm test, sh ci.sh, sh lint.sh]\nenv: { SHOP_TOKEN: ${secret} }\nrepairs: 1`
  const repo = makeRepo({
    ...nodeProject,
    'ci.sh': `${log}\n$(echo node) --test; status=$?\n${log}\nexit $status\n`,
    'lint.sh': `grep -q label lib.js || exit 0\necho 'lib.js:2:9: label is too short'\n${log}\nexit 1\n`,
    'CHAIN.md': plan([['Add a label', '-', 'No', 'test/label.test.js']], settings),
  })
  repo.write({ 'test/label.test.js': check })
  const broken = put('test/new.test.js', nodeTests({ 'the broken one': ['lib.one', 7] }))
  await repo.run({ '1.1': `${add('exports.label = "Sum"')}\n${broken}` })

  const prompt = repo.logged('1.2')
  expect(prompt).toContain('Verification failed, with 3 failures')
  expect(prompt).toContain("compared: 'Sum' === 'Total due'")
  expect(prompt).toContain('connecting with [secret]')
  expect(prompt).not.toContain(secret)
  expect(prompt).not.toContain(sealedLine)
  expect(prompt.match(/the broken one/g)).toHaveLength(1)
  expect(prompt).toContain('1 !== 7')
  expect(prompt).toContain('This also fails: npm test, sh ci.sh')
  expect(prompt).toContain('lib.js:2:9: label is too short')
  expect(prompt).not.toContain('SELECT')
})
