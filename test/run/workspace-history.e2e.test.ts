import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { add, has, make, makeRepo, nodeProject, nodeTests, plan, statuses } from '../support/repo.js'

test("the agent and a person see the project's commits and the steps', and nothing that a resume has sealed", async () => {
  const setup = 'setup: mkdir node_modules && ln -s lib.js link.js\nrepairs: 0'
  const rows = (check) => [
    ['Make a', '-', 'No', has('a')],
    ['Add two', '1', 'No', check],
  ]
  const repo = makeRepo({ ...nodeProject, '.gitattributes': '*.bat text eol=crlf\n', 'run.bat': 'one\r\n' })
  const first = repo.git('rev-parse', 'HEAD')
  repo.write({
    'test/two.test.js': nodeTests({ 'sealed later': ['lib.two', 2] }),
    'CHAIN.md': plan(rows(has('b')), setup),
  })
  repo.git('add', '-A')
  repo.git('commit', '-qm', 'Add a test')
  repo.write({ 'notes.txt': 'uncommitted' })
  const look = `git status --porcelain > $LOG/status; git log --format=%an:%s > $LOG/log; git blame -l --root lib.js > $LOG/blame
    { git cat-file --batch-all-objects --batch; cat test/*; } > $LOG/objects`

  const raiseVersion = `sed -i 's/{/{ "version": "1.1.0",/' package.json`
  const run = await repo.run({
    1: `${make('a')}; ${raiseVersion}; git gc -q --prune=now; rm -rf .git`,
    2: `${look}; touch c`,
  })
  expect(statuses(run)).toEqual(['verified', 'failed'])
  const subject = repo.subjects(run.branch).at(-1)
  const edits = 'tieoff:Uncommitted edits from before the tieoff run'
  expect(repo.logged('log')).toBe(`tieoff:${subject}\n${edits}\nTester:Add a test\nTester:Start\n`)
  expect(repo.logged('blame')).toContain(first)
  expect(repo.logged('status')).toBe('')
  expect(repo.logged('objects')).toContain('sealed later')

  const { path } = await repo.tieoff('open', '2')
  const inOpened = (...args) => execFileSync('git', args, { cwd: path, encoding: 'utf8' })
  expect(inOpened('log', '--format=%an:%s')).toBe(repo.logged('log'))
  expect(inOpened('status', '--porcelain')).toBe('?? c\n')

  repo.write({ 'CHAIN.md': plan(rows('test/two.test.js'), setup.replace('repairs: 0', 'repairs: 1')) })
  repo.agent({ 2: `${look}; ${add('exports.two = 2')}` })
  const resumed = await repo.tieoff('resume')
  expect(statuses(resumed)).toEqual(['verified', 'verified'])
  expect(repo.logged('objects')).not.toContain('sealed later')
  expect(repo.logged('status')).toBe('?? c\n')
  expect(repo.filesOn(resumed.branch)).toContain('test/two.test.js')
})
