import fc from 'fast-check'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { jsonLines } from '../../../src/agents/streams/json-lines.js'

function read(chunks) {
  const seen = []
  const lines = jsonLines(z.object({ text: z.string() }), ({ text }) => seen.push(text))
  for (const chunk of chunks) lines.write(chunk)
  lines.end()
  return seen
}

test('reads the same lines wherever the chunks are split, and skips the rest', () => {
  const output = 'Warning\n{"text":"a\\n🧗"}\r\n\n{"text":1}\nnull\n{"torn\n{"text":"b"}'
  const cuts = fc.array(fc.nat(output.length)).map((places) => [0, ...places.sort((a, b) => a - b)])
  fc.assert(
    fc.property(cuts, (starts) => {
      expect(read(starts.map((start, index) => output.slice(start, starts[index + 1])))).toEqual(['a\n🧗', 'b'])
    }),
  )
})

test('drops a line that has no end in sight, and goes on after it', () => {
  const filler = Array(600).fill('x'.repeat(1_000_000))
  expect(read(['{"text":"', ...filler, '"}\n{"text":"next"}\n'])).toEqual(['next'])
})
