import { expect, test } from 'vitest'
import { awaitsWork } from '../../../src/examiner/trial/awaits-work.js'
import { makeFolder } from '../../support/files.js'
import { commandsOf, evaluateIn } from './evaluate.js'

const shop = {
  'package.json': '{ "type": "module" }',
  'tsconfig.json': '{ // Comments are allowed.\n "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
  'src/rates.ts': 'export enum Rate { Usual = 2 }',
  'src/sum.ts': 'export const sum = (all: number[]) => all.reduce((a, b) => a + b, 0)',
  'src/cart.ts': `import { Rate } from './rates.js'
import { sum } from '@/sum'
export let calls = 0
export function total(prices: number[]): number { calls++; return sum(prices) * Rate.Usual }
export default class Cart {
  prices: number[] = []
  add(price: number) { this.prices.push(price) }
  total() { return total(this.prices) }
}
export const faulty = () => misspelt
setInterval(() => {}, 1000)`,
  'src/price.tsx':
    "import './price.css'\nimport { sum } from './sum'\nexport const Price = ({ of }: { of: number[] }) => <b>{sum(of)}</b>",
  'src/price.css': 'b { color: red }',
  'node_modules/react/jsx-runtime.js': 'exports.jsx = (type, props) => ({ type, props })',
  'lib/counter.js': 'let count = await 0\nexport const next = () => ++count',
  'lib/add-tax.js': "import { sum } from '../src/sum'\nexport default (price) => sum([price, 1])",
  'lib/store.cjs': 'module.exports = { items: [], add(item) { return this.items.push(item) } }',
  'lib/till.cjs': 'module.exports = new (class { #sum = 0; ring(n) { return (this.#sum += n) } })()',
  'src/mixed.ts': `import twice from '../lib/double.cjs'
import addTax from '../lib/add-tax.js'
import { items } from '../lib/store.cjs'
import path from 'node:path'
import data from '../package.json'
export const all = [twice(1), addTax(2), items, path.sep, data.type]`,
  'api/tsconfig.json': '{ "compilerOptions": { "experimentalDecorators": true, "paths": { "~/*": ["./*"] } } }',
  'api/columns.ts': 'export const columns = []\nexport const Column = () => (_, name) => { columns.push(name) }',
  'api/order.ts':
    "import { Column, columns } from '~/columns'\nexport class Order { @Column() id!: number; @Column() paid = false; static columns = columns }",
  'lib/double.cjs': 'module.exports = function twice(n) { return 2 * n }',
}

test('JavaScript expressions load every kind of module, and print whole values', async () => {
  const cases = [
    ['js src/cart.ts: total([1, 2])', '6'],
    ['js src/cart: const before = calls; total([1]); [before, calls]', '[0,1]'],
    ['ts @/cart: const c: Cart = new Cart(); c.add(1); [c, c.total()]', '[Cart {"prices":[1]},2]'],
    ['js src/price.tsx: Price({ of: [1, 2] })', '{"type":"b","props":{"children":3}}'],
    [
      "js: const { Order } = require('./api/order'); [new Order(), Order.columns]",
      '[Order {"paid":false},["id","paid"]]',
    ],
    ['js lib/counter.js: globalThis.left = 1; next()', '1'],
    ['js lib/counter.js: [next(), typeof left]', '[1,"undefined"]'],
    ['js lib/till.cjs: ring(1); ring(2)', '3'],
    ['js src/mixed.ts: all', '[2,3,[],"/","module"]'],
    ["js: require('./src/mixed').all", '[2,3,[],"/","module"]'],
    ['js lib/add-tax.js: [addTax(1), exports.default(2)]', '[2,3]'],
    ['js lib/store.cjs: add("a;b"); items // Then; nothing', '["a;b"]'],
    ['js lib/double.cjs: let n = 1\nfor (const _ of "ab") { n = twice(n) } n\n+ double(1);', '6'],
    [
      `js: [require('./lib/store.cjs').items, (await import('./src/sum.ts')).sum([1]), "import(1)"]`,
      '[[],1,"import(1)"]',
    ],
    ["js: import { sum } from './src/sum.js'; sum([2, 3])", '5'],
    ['js: { a: { b: { c: { d: [process.env.GIVEN] } } }, e: undefined }', '{"a":{"b":{"c":{"d":["yes"]}}}}'],
    [
      'js: const a = [NaN, 1n, new Set([1]), new Map([["k", undefined]]), new Date(0), /x/, [2].values()]; a.push(a); Promise.resolve(a)',
      '[NaN,1n,Set([1]),Map([["k",undefined]]),Date("1970-01-01T00:00:00.000Z"),/x/,[2],[Circular]]',
    ],
    ['js: console.log("a"); require("fs").writeSync(1, "b\\n"); process.stdout.write("c"); "d"', 'a\nb\nc\n"d"'],
    ['js: class Declined extends Error {}; Promise.reject(new Declined("no funds"))', '! Declined: no funds\n(1)'],
    ['js: new Promise(() => setTimeout(() => { throw new RangeError("late") }))', '! RangeError: late\n(1)'],
    ['js: new Promise(() => {})', '! Error: The promise never settles.\n(1)'],
    ['js node:path: new Response(join("a", "b"))', 'Response {"status":200,"body":"a/b"}'],
    ['js: process.exit(3)', '(3)'],
    ['js: process.kill(process.pid, "SIGKILL")', '(137)'],
    ['python: 1 + 1', '2'],
    ['js: "x".repeat(3e6)', `"${'x'.repeat(999_999)}`],
  ]
  expect(await evaluateIn(makeFolder(shop), commandsOf(cases), { env: { GIVEN: 'yes' } })).toEqual(cases)
})

test('a name that is still to be written is told from an expression that could never run', async () => {
  const cases = [
    ['js src/coupons.ts: apply(1)', true],
    ["js: require('./src/coupons').apply(1)", true],
    ['js src/cart.ts: [1].map((n) => discount(n))', true],
    ['js src/cart.ts: new Cart().clear()', true],
    ['js src/cart.ts: faulty()', false],
    ["js: import('left-pad')", false],
    ['js src/cart.ts: total(', false],
  ]
  const results = await evaluateIn(makeFolder(shop), commandsOf(cases))
  expect(results.map(([command, text]) => [command, awaitsWork(text, 'Add coupons', Object.keys(shop))])).toEqual(cases)
})

test('one that hangs costs only itself', async () => {
  const cases = [
    ['js: console.log("begun"); while (true) {}', 'begun\n(hangs)'],
    ['js: 2', '2'],
  ]
  expect(await evaluateIn(makeFolder({}), commandsOf(cases), { limitMsEach: 2000 })).toEqual(cases)
})
