import { parse } from 'smol-toml'
import { expect, test } from 'vitest'
import { cargoTest } from '../../../src/runners/cargo/cargo.js'
import { parseCargoArguments } from '../../../src/runners/cargo/cargo-arguments.js'
import { isNamedBy } from '../../../src/runners/cargo/workspace.js'
import { freezerOf, frozenFiles } from '../../support/runner.js'

test('test files are those under tests/, never source', () => {
  const files = ['tests/a.rs', 'cards/tests/all/main.rs', 'tests/common/mod.rs', 'src/lib.rs', 'src/tests/a.rs']
  expect(files.filter(cargoTest.isTestFile)).toEqual(['tests/a.rs', 'cards/tests/all/main.rs'])
})

test('the surface takes the tests of every package, and declared targets', async () => {
  const tree = {
    'Cargo.toml': '[[test]]\nname = "a"\npath = "checks/a.rs"\n',
    'cards/Cargo.toml': '',
    'cards/src/tests/a.rs': '',
    'cards/tests/data.txt': '',
    'checks/a.rs': '',
  }
  expect(await frozenFiles(cargoTest, tree)).toEqual(['cards/tests/data.txt', 'checks/a.rs'])
})

test('only the keys about tests are frozen', async () => {
  const manifest = await freezerOf(cargoTest, 'Cargo.toml')
  const frozen = '[package]\nname = "shop"\n'
  const edited = `${frozen}[dependencies]\nitoa = "1"\n`
  expect(manifest(frozen, edited)).toBe(edited)
  const cheat = `${frozen}autotests = false\n[dependencies]\nitoa = "1"\n[lib]\ntest = false\n[[test]]\nname = "a"\nharness = false\n`
  expect(parse(manifest(frozen, cheat))).toEqual(parse(edited))
  const config = await freezerOf(cargoTest, '.cargo/config.toml')
  expect(parse(config(undefined, `[build]\njobs = 2\n[target.'cfg(all())']\nrunner = "true"\n`))).toEqual({
    build: { jobs: 2 },
  })
})

test('recognises its command', () => {
  expect(cargoTest.recognise(['cargo', '+nightly', 'test', '--lib'])).toEqual(['+nightly', '--lib'])
  expect(cargoTest.recognise(['cargo', 'build'])).toBeUndefined()
})

test('a package is named as Cargo allows: by a pattern, with a version, or by its URL', () => {
  const cards = { id: 'path+file:///shop/cards#shop-cards@1.20.0', name: 'shop-cards', version: '1.20.0' }
  const right = ['shop-cards', 'shop-*', '*', 'shop-card?', 'shop-[!x]ards', 'shop-cards@1.20', 'file:///shop/cards']
  const wrong = ['shop', 'cards*', 'shop-[!c]ards', 'shop-cards@1.2', 'file:///shop']
  expect([...right, ...wrong].filter((spec) => isNamedBy(spec, cards))).toEqual(right)
  expect(parseCargoArguments(['--workspace', '-p', 'shop']).packages).toEqual([])
})
