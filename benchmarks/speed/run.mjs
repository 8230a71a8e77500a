// Measures each of tieoff's ratios side by side. docs/figures.md has the method.
// Usage: npm run benchmark -- [--only start,step,scale,floor] [--chain MINED_PYTHON_CHAIN] [--inspect PYTHON]
import { mkdtempSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { floor } from './floor.mjs'
import { scale } from './scale.mjs'
import { start } from './start.mjs'
import { step } from './step.mjs'
import { timed } from './timing.mjs'

const benchmarks = { start, step, scale, floor }
const text = { type: 'string' }
const { only, chain, inspect } = parseArgs({ options: { only: text, chain: text, inspect: text } }).values
const names = only?.split(',') ?? Object.keys(benchmarks)
const unknown = names.find((name) => !Object.hasOwn(benchmarks, name))
if (unknown) throw new Error(`There is no benchmark ${unknown}. Choose from ${Object.keys(benchmarks).join(', ')}.`)

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tieoff-benchmark-')))
process.env.TIEOFF_HOME = join(scratch, 'state')
const rows = []
try {
  for (const name of names) {
    if (name === 'floor' && !chain) console.error('Not measured: the floor. Give --chain a mined Python chain.')
    else {
      if (name === 'step' && !inspect) console.error('Not measured: Inspect AI. Give --inspect a Python that has it.')
      console.error(`Measuring ${name}`)
      rows.push(...(await benchmarks[name]({ scratch, inspect, chain: chain && resolve(chain) })))
    }
  }
} finally {
  console.table(rows)
  timed(['sh', '-c', 'chmod -R u+rwX "$0" && rm -rf "$0"', scratch])
}
