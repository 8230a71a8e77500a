import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { decodeText } from '../../src/support/encoding.js'
import { seeded } from './seeded.js'

const utf16 = (text) => Buffer.from(text, 'utf16le')

describe.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['UTF-8 with a mark', (text) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16LE', utf16],
  ['UTF-16LE with a mark', (text) => utf16(`\ufeff${text}`)],
  ['UTF-16BE', (text) => utf16(text).swap16()],
  ['UTF-16BE with a mark', (text) => utf16(`\ufeff${text}`).swap16()],
  ['Windows-1252', (text) => Buffer.from(text, 'latin1')],
])('%s', (_, save) => {
  test.each(['', '1', 'é', '# Café\n'])('%j is read back', (text) => expect(decodeText(save(text))).toBe(text))
})

test('Windows-1252 is not taken for Latin-1', () => {
  expect(decodeText(Buffer.of(0x93, 0x80, 0x94))).toBe('“€”')
})

test('valid UTF-8 is never misread, whatever it declares', () => {
  const declarations = fc.constantFrom('a ', '<meta charset="shift_jis">', '<?xml version="1.0" encoding="latin1"?>')
  const texts = fc.tuple(declarations, fc.string({ unit: 'grapheme' })).map((parts) => parts.join(''))
  const property = fc.property(texts, (text) => decodeText(Buffer.from(text)) === text)
  fc.assert(property, seeded(200))
})

test.for([
  '<?xml version="1.0" encoding="UTF-8"?>',
  '<?xml version="1.0" encoding="UTF-16"?>',
  '<?xml version="1.0" encoding="iso-2022-kr"?>',
  '<?xml version="1.0" encoding="bogus"?>',
  '<meta charset="utf-8">',
  '<meta charset="shift_jis">',
])('Windows-1252 keeps its accents after %s', (start) => {
  expect(decodeText(Buffer.from(`${start}àá`, 'latin1'), { mayHoldBinary: true })).toBe(`${start}àá`)
})

test('an XML declaration counts after a blank line too', () => {
  const start = '\n<?xml version="1.0" encoding="windows-1251"?>'
  expect(decodeText(Buffer.from(`${start}\xe6`, 'latin1'))).toBe(`${start}ж`)
})

test('a stray byte leaves the rest of a report UTF-8', () => {
  const bytes = Buffer.concat([Buffer.of(0xe9), Buffer.from(' größe')])
  expect(decodeText(bytes, { mayHoldBinary: true })).toBe('\ufffd größe')
})

test('lines end in a line feed', () => {
  expect(decodeText(Buffer.from('a\r\nb\rc'))).toBe('a\nb\nc')
})
