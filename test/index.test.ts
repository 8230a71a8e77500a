import { expect, test } from 'vitest'
import * as tieoff from '../src/index.js'
import { makeFolder } from './support/files.js'

test('each tool loads on its first call, and refuses bad input with an InputError', async () => {
  const empty = makeFolder()
  const calls = [
    () => tieoff.record('totals', ['true'], { cwd: empty }),
    () => tieoff.measure(empty),
    () => tieoff.qa('no address', { out: empty }),
    () => tieoff.replay(`${empty}/absent.json`, 'http://127.0.0.1:1'),
    () => tieoff.audit({ cwd: empty, base: 'HEAD' }),
    () =>
      tieoff.bench({
        paths: [`${empty}/absent`],
        agents: [{ agent: 'nop' }],
        arms: [{ arm: 'alone' }],
        out: `${empty}/out`,
      }),
    () => tieoff.mine([`${empty}/absent`], { out: `${empty}/out` }),
  ]
  for (const call of calls) await expect(call(), String(call)).rejects.toBeInstanceOf(tieoff.InputError)
})
