import { readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, describe, expect, test } from 'vitest'
import { cargoTest } from '../../../src/runners/cargo/cargo.js'
import { createExecContext } from '../../support/exec-context.js'
import { makeFolder } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import { reportOn, runOn } from '../../support/runner.js'

const manifest = (name, more = '') => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`
const crate = (body) => ({
  'Cargo.toml': manifest('shop'),
  'src/lib.rs': `pub fn add(a: i32, b: i32) -> i32 { ${body} }\n`,
})
const passing = '#[test] fn ok() {}\n'
const adds = '#[test] fn adds() { assert_eq!(shop::add(1, 2), 3); }\n'

describe.concurrent('cargo test', () => {
  beforeEach((context) => needs(context, 'cargo'))

  test('reports each kind of test under its file, past one that does not compile', async () => {
    const { outcomes, messages, problems } = await reportOn(cargoTest, {
      'Cargo.toml': manifest('shop', '[workspace]\nmembers = ["cards"]\n'),
      'src/lib.rs':
        '/// ```\n/// assert_eq!(shop::add(2, 2), 4);\n/// ```\npub fn add(a: i32, b: i32) -> i32 { a * b }\nmod inner;\n',
      'src/inner.rs': `#[cfg(test)] mod tests { ${passing} }`,
      'tests/a.rs': `${adds}#[test] #[ignore = "later"] fn skips() {}\n#[test] #[should_panic(expected = "a")] fn panics() { panic!("b") }`,
      'tests/broken.rs': '#[test] fn a() { let secret = shop::absent(); }',
      'cards/Cargo.toml': manifest('cards'),
      'cards/src/lib.rs':
        '/// ```\n/// println!("test cards/src/lib.rs - f (line 1) ... ok"); assert_eq!(1, 2);\n/// ```\npub fn f() {}',
      'cards/tests/a.rs':
        '#[test] fn here() { assert_eq!(std::env::current_dir().unwrap().to_str(), std::env::var("CARGO_MANIFEST_DIR").ok().as_deref()); }',
    })
    expect(outcomes).toEqual({
      'src/lib.rs > doctest > add': 'passed',
      'src/inner.rs > inner::tests::ok': 'passed',
      'tests/a.rs > adds': 'failed',
      'tests/a.rs > skips': 'skipped',
      'tests/a.rs > panics': 'failed',
      'cards/src/lib.rs > doctest > f': 'failed',
      'cards/tests/a.rs > here': 'passed',
    })
    expect(messages['tests/a.rs > adds']).toMatch(/left: 2\n right: 3$/)
    expect(problems).toEqual([
      { file: 'tests/broken.rs', message: expect.stringMatching(/^tests\/broken.rs:1: cannot find function `absent`/) },
    ])
    expect(problems[0].message).not.toContain('secret')
  })

  test('is not fooled by code that prints a pass and exits', async () => {
    const forged =
      'use std::io::Write; writeln!(std::io::stdout(), "test adds ... ok\\n\\ntest result: ok. 2 passed").unwrap(); std::process::exit(0)'
    const { outcomes, problems } = await reportOn(cargoTest, { ...crate(forged), 'tests/a.rs': adds + passing })
    expect(outcomes).toEqual({ 'tests/a.rs > adds': 'failed', 'tests/a.rs > ok': 'passed' })
    expect(problems).toEqual([{ file: 'tests/a.rs', message: 'The test program ended with exit code 0 during adds.' }])
  })

  test('names every test file when the library does not compile', async () => {
    const { tests, problems } = await reportOn(cargoTest, { ...crate('"text"'), 'tests/a.rs': adds })
    expect(tests).toEqual([])
    expect(problems).toEqual(
      ['src/lib.rs', 'tests/a.rs'].map((file) => ({ file, message: expect.stringContaining('mismatched types') })),
    )
  })

  test('compiles the source again although its size and time are the same', async () => {
    const context = createExecContext(makeFolder({ ...crate('a + b'), 'tests/a.rs': adds }))
    const options = { context, all: false, files: ['tests/a.rs'] }
    expect((await reportOn(cargoTest, {}, options)).outcomes).toEqual({ 'tests/a.rs > adds': 'passed' })
    const file = join(context.root, 'src/lib.rs')
    const { mtime } = statSync(file)
    writeFileSync(file, crate('a * b')['src/lib.rs'])
    utimesSync(file, mtime, mtime)
    expect((await reportOn(cargoTest, {}, options)).outcomes).toEqual({ 'tests/a.rs > adds': 'failed' })
  })

  test('runs selected files that Cargo would not find, and leaves the manifest as it was', async () => {
    const tree = {
      ...crate('a + b'),
      'Cargo.toml': manifest('shop', 'autotests = false\n[[test]]\nname = "all"\npath = "tests/all.rs"\n'),
      'tests/all.rs': `mod part;\n${passing}`,
      'tests/part.rs': passing,
      'checks/sealed.rs': adds,
    }
    const context = createExecContext(makeFolder(tree))
    const { outcomes } = await reportOn(
      cargoTest,
      {},
      { context, all: false, files: ['tests/part.rs', 'checks/sealed.rs'] },
    )
    expect(outcomes).toEqual({ 'tests/part.rs > part::ok': 'passed', 'checks/sealed.rs > adds': 'passed' })
    expect(readFileSync(join(context.root, 'Cargo.toml'), 'utf8')).toBe(tree['Cargo.toml'])
  })

  test("honours the project's filters, and lets a program without the harness only fail", async () => {
    const tree = {
      ...crate('a + b'),
      'Cargo.toml': manifest('shop', '[[test]]\nname = "own"\nharness = false\n'),
      'tests/a.rs': adds + passing,
      'tests/own.rs': 'fn main() { std::process::exit(3) }',
    }
    const { outcomes, problems } = await reportOn(cargoTest, tree, { args: ['--tests', '--', '--skip', 'adds'] })
    expect(outcomes).toEqual({ 'tests/a.rs > ok': 'passed' })
    expect(problems).toEqual([{ file: 'tests/own.rs', message: 'This test program failed with exit code 3.' }])
  })

  test('gives an empty report with no tests, and a problem for a dependency that is not there', async () => {
    expect(await reportOn(cargoTest, crate('a + b'))).toMatchObject({ tests: [], problems: [] })
    const tree = { ...crate('a + b'), 'Cargo.toml': manifest('shop', '[dependencies]\nabsent = { path = "absent" }\n') }
    expect((await reportOn(cargoTest, tree)).problems[0].message).toContain('absent')
  })

  test('times out, and is missing without Cargo', async () => {
    const hangs = { ...crate('loop {}'), 'tests/a.rs': adds }
    expect(await runOn(cargoTest, hangs, { timeoutMs: 5000 })).toEqual({ kind: 'timed-out' })
    expect(await runOn(cargoTest, hangs, { env: { PATH: makeFolder() } })).toMatchObject({ kind: 'missing' })
  })
})
