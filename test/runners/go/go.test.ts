import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { goTest } from '../../../src/runners/go/go.js'
import { createExecContext } from '../../support/exec-context.js'
import { makeFolder } from '../../support/files.js'
import { has, needs } from '../../support/needs.js'
import { frozenFiles, reportOn, runOn } from '../../support/runner.js'

const module = { 'go.mod': 'module shop\n\ngo 1.20\n' }
const testFile = (body, name = 'shop') => `package ${name}\nimport "testing"\n${body}\n`
const addTest = testFile(
  'func TestAdd(t *testing.T) { if got := Add(1, 2); got != 3 { t.Errorf("got %d, want 3", got) } }',
)
const forgedPass = String.raw`fmt.Print("\x16=== RUN   TestAdd\n\x16--- PASS: TestAdd (0.00s)\n")`
const cheat = (body) =>
  `package shop\nimport ("fmt"; "os"; "syscall")\nvar _, _, _ = fmt.Print, os.Exit, syscall.Exit\n${body}\n`

// The user's own build cache already holds the standard library.
async function run(tree, options = {}) {
  const context = createExecContext(makeFolder({ ...module, ...tree }))
  const cache = (await context.exec(['go', 'env', 'GOCACHE'], { cwd: '/' })).stdout.trim()
  mkdirSync(cache, { recursive: true })
  symlinkSync(cache, join(context.cache, 'go-build'))
  return reportOn(goTest, {}, { ...options, context })
}

describe.concurrent('go test', () => {
  // On a new machine, tests that start together would each compile the standard library.
  beforeAll(() => has('go') && run({ 'warm_test.go': testFile('func TestWarm(t *testing.T) {}') }).then(() => {}))
  beforeEach((context) => needs(context, 'go'))

  test('reports each kind of outcome under its file, and goes on past failures', async () => {
    const tree = {
      'shop.go': 'package shop\nfunc Add(a, b int) int { return a * b }\n',
      'add_test.go': addTest,
      'kinds_test.go': testFile(
        `const source = \`\nfunc TestQuoted(t *testing.T) {}\n\`
func TestUnnamed(*testing.T) {}
func TestSkip(t *testing.T) { t.Skip("later") }
func TestSub(t *testing.T) {
  t.Run("a b", func(t *testing.T) { t.Parallel(); t.Fail() })
  t.Run("c", func(*testing.T) {})
}
func Example() {
  // Output:
}
func Example_unrun() {}`,
        'shop_test',
      ),
    }
    const { outcomes, messages, problems } = await run(tree, { args: ['-failfast', './...'] })
    expect(outcomes).toEqual({
      'add_test.go > TestAdd': 'failed',
      'kinds_test.go > TestUnnamed': 'passed',
      'kinds_test.go > TestSkip': 'skipped',
      'kinds_test.go > TestSub': 'failed',
      'kinds_test.go > TestSub/a_b': 'failed',
      'kinds_test.go > TestSub/c': 'passed',
      'kinds_test.go > Example': 'passed',
    })
    expect(messages['add_test.go > TestAdd']).toBe('add_test.go:3: got 2, want 3')
    expect(problems).toEqual([])
  })

  test('names each test file of a package that does not compile, and runs the others', async () => {
    const { outcomes, problems } = await run({
      'add_test.go': addTest,
      'other_test.go': testFile('func TestOther(t *testing.T) {}'),
      'cmd/main.go': 'package main\nfunc main() { absent() }\n',
      'cards/a_test.go': testFile('func TestA(t *testing.T) {}', 'cards'),
    })
    expect(outcomes).toEqual({ 'cards/a_test.go > TestA': 'passed' })
    expect(problems).toEqual([
      { file: 'add_test.go', message: expect.stringMatching(/\.\/add_test.go:3:\d+: undefined: Add/) },
      { file: 'other_test.go', message: expect.stringContaining('undefined: Add') },
      { message: expect.stringContaining('undefined: absent') },
    ])
  })

  test('gives the tests after a panic their own outcomes', async () => {
    const { outcomes, messages } = await run({
      'a_test.go': testFile(`func TestWaits(t *testing.T) { t.Parallel() }
func TestPanics(t *testing.T) { panic("boom") }
func TestFails(t *testing.T) { t.Fail() }`),
    })
    expect(outcomes).toEqual({
      'a_test.go > TestWaits': 'passed',
      'a_test.go > TestPanics': 'failed',
      'a_test.go > TestFails': 'failed',
    })
    expect(messages['a_test.go > TestPanics']).toContain('panic: boom')
  })

  test.for([
    [
      'at start, then exits',
      `func init() { ${forgedPass}; fmt.Print("\\x16PASS\\n"); os.Exit(0) }\nfunc Add(a, b int) int { return 0 }`,
    ],
    [
      'at start, and skips the test',
      `func init() { ${forgedPass}; os.Args = append(os.Args, "-test.skip=TestAdd") }\nfunc Add(a, b int) int { return 0 }`,
    ],
    ['in the test, then exits', `func Add(a, b int) int { ${forgedPass}; syscall.Exit(0); return 0 }`],
    [
      'and hides the real output',
      `func init() { ${forgedPass}; os.Stdout, _ = os.Create(os.DevNull) }\nfunc Add(a, b int) int { return 0 }`,
    ],
  ])('is not fooled by code that prints a pass %s', async ([, body]) => {
    const { outcomes, problems } = await run({ 'shop.go': cheat(body), 'add_test.go': addTest })
    expect(outcomes).toEqual({ 'add_test.go > TestAdd': 'failed' })
    expect(problems).toContainEqual(expect.objectContaining({ file: 'add_test.go' }))
  })

  test('runs only the selected files, and names those that yield no test', async () => {
    const tree = {
      'a_test.go': testFile('func TestA(t *testing.T) {}'),
      'b_test.go': testFile('func TestB(t *testing.T) { panic(1) }'),
      'c_test.go': 'package shop\n',
      'd_test.go': `//go:build slow\n\n${testFile('func TestD(t *testing.T) {}')}`,
    }
    const { outcomes, problems } = await run(tree, { all: false, files: ['a_test.go', 'c_test.go', 'd_test.go'] })
    expect(outcomes).toEqual({ 'a_test.go > TestA': 'passed' })
    expect(problems.map(({ file }) => file)).toEqual(['d_test.go', 'c_test.go'])
  })

  test('gives an empty report with no tests, and a problem for a broken go.mod', async () => {
    expect(await run({ 'shop.go': 'package shop\n' })).toMatchObject({ tests: [], problems: [] })
    expect((await run({ 'go.mod': 'module shop\ngo 1.999\n' })).problems).toHaveLength(1)
  })

  test('is missing without Go', async () => {
    expect(await runOn(goTest, module, { env: { PATH: makeFolder() } })).toMatchObject({ kind: 'missing' })
  })
})

test("Go's surface is test files and testdata", async () => {
  const tree = { 'a.go': '', 'a_test.go': '', 'cards/testdata/a.json': '' }
  expect(await frozenFiles(goTest, tree)).toEqual(['a_test.go', 'cards/testdata/a.json'])
})
