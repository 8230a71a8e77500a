import { expect, test } from 'vitest'
import { textPattern } from '../../../src/qa/replay/assertion.js'

test.each([
  ['Total: 7', 'total:\n7 items', true],
  ['Total: 7', 'Total: 70', false],
  ['Total: 7', 'Total: 7.50', false],
  ['7', '-7', false],
  ['$5', '-$5', false],
  ['5.00', '$15.00', false],
  ['1 item', '1 items', false],
  ['paid', 'Unpaid', false],
  ['оплачен', 'Неоплачен', false],
  ['élu', 'réélu', false],
  ['Caf', 'Café', false],
  ['été', 'Un ÉTÉ chaud', true],
  ['保存', '已保存成功', true],
  ['a-b/c', 'a-b/c', true],
  ['(a+b)?', 'x (a+b)? y', true],
])('the text %j in %j: %s', (wanted, text, isThere) => expect(textPattern(wanted).test(text)).toBe(isThere))
