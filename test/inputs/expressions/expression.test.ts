import { expect, test } from 'vitest'
import { parseExpression } from '../../../src/inputs/expressions/expression.js'
import { MarkedStream } from '../../../src/inputs/expressions/marked-stream.js'

test.each([
  ['python: shop.cart.total([1, 2])', 'python', undefined, 'shop.cart.total([1, 2])'],
  [' py shop.cart: total({"a": 1}) ', 'python', 'shop.cart', 'total({"a": 1})'],
  ['python src/shop/cart.py: c = Cart()\nc.total()', 'python', 'src/shop/cart.py', 'c = Cart()\nc.total()'],
  ['python shop.cart:total(1)', 'python', 'shop.cart', 'total(1)'],
  ['js src/cart.ts: total([1, 2])', 'js', 'src/cart.ts', 'total([1, 2])'],
  ['js node:path: sep', 'js', 'node:path', 'sep'],
  ['typescript @/cart: rate', 'js', '@/cart', 'rate'],
  ['ts app/[id]/page.tsx: title', 'js', 'app/[id]/page.tsx', 'title'],
  ['node lib.js: one', 'js', 'lib.js', 'one'],
  ['node: 1 + 1', 'js', undefined, '1 + 1'],
])('%s is an expression', (command, language, module, source) => {
  expect(parseExpression(command)).toEqual({ language, module, source })
})

test.each([
  'python -c "print({1: 2})"',
  'python app.py note: hello',
  'python app.py:8000',
  'python -m: x',
  'node cli.js build:prod',
  'node server.js http://localhost',
  'node inspect: now',
  'ts build: done',
  'ts %H:%M: x',
  'pytest: x',
  'echo python: 1',
  'python:',
])('%s is left to the shell', (command) => {
  expect(parseExpression(command)).toBeUndefined()
})

test('output is divided alike wherever its chunks end', () => {
  const output = 'printedMARK value\n3\nMARK 0\nMARK hangs\nleft'
  for (let size = 1; size <= output.length; size++) {
    const stream = new MarkedStream('MARK')
    for (let at = 0; at < output.length; at += size) stream.add(output.slice(at, at + size))
    expect(stream.ended).toEqual([
      { text: 'printed\n3\n', word: '0' },
      { text: '', word: 'hangs' },
    ])
    expect(stream.rest).toBe('left')
  }
})
