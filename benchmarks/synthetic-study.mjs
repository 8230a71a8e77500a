// Writes the folder of a made-up benchmark: 280 chains of 20 steps, 8 attempts each, unless told otherwise.
// Usage: node benchmarks/synthetic-study.mjs DIR [--repositories 140] [--chainsEach 2] [--steps 20] [--attempts 8]
//          [--arms alone,named,reference] [--agents 1] [--calls 1] [--seed 1]
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { attemptFolder, benchmarkFile } from '../dist/store/benchmark.js'
import { drawChains, playAttempt, policies } from './synthetic-attempts.mjs'

const defaults = { repositories: 140, chainsEach: 2, steps: 20, attempts: 8, agents: 1, calls: 1, seed: 1 }
const forking = ['alone', 'signal', 'named', 'gated']

/** Each attempt's entry in `benchmark.json` with its events, and for a fork the number of them that it shares. */
export function* drawStudy({ arms = ['alone'], ...given }) {
  const options = { ...defaults, ...given }
  let seed = options.seed * 10_000_000
  for (const chain of drawChains(options)) {
    for (let agent = 1; agent <= options.agents; agent++) {
      for (let attempt = 1; attempt <= options.attempts; attempt++) {
        const sharedSeed = seed++
        let trunk
        for (const arm of arms) {
          const id = `${chain.id}-${agent}-${arm}-${attempt}`
          const planned = {
            id,
            chain: chain.id,
            agent: `synthetic-${agent}`,
            model: null,
            arm,
            attempt,
            scripted: true,
          }
          const play = { chain, policy: policies[arm], weakness: 1.4 ** (agent - 1), calls: options.calls }
          const events = playAttempt({ ...play, seed: forking.includes(arm) ? sharedSeed : seed++ })
          yield trunk && forking.includes(arm) ? forkOf(trunk, { chain, planned, events }) : { chain, planned, events }
          if (forking.includes(arm)) trunk ??= { planned, events }
        }
      }
    }
  }
}

function forkOf(trunk, { chain, planned, events }) {
  const shared = events.findIndex(({ verdict }) => verdict?.failures.length > 0) + 1 || events.length - 1
  const own = [{ ...events[1], at: events[shared - 1].at }, ...events.slice(shared)]
  const numbered = own.map((event, index) => ({ ...event, sequence: shared + index }))
  const all = [...trunk.events.slice(0, shared), ...numbered]
  return { chain, planned: { ...planned, forks: trunk.planned.id }, events: all, shared }
}

export function writeStudy(folder, options) {
  const chains = new Map()
  const attempts = []
  for (const { chain, planned, events, shared } of drawStudy(options)) {
    chains.set(chain.id, { ...chain, steps: chain.steps.map(({ id }) => id) })
    attempts.push(planned)
    const parent = planned.forks && { path: `../${planned.forks}/journal.jsonl`, sequence: shared }
    const lines = [{ type: 'journal', format: 1, parent }, ...events.slice(shared)].map((line) => JSON.stringify(line))
    mkdirSync(attemptFolder(folder, planned.id), { recursive: true })
    writeFileSync(join(attemptFolder(folder, planned.id), 'journal.jsonl'), `${lines.join('\n')}\n`, { flag: 'wx' })
  }
  writeFileSync(benchmarkFile(folder), JSON.stringify({ format: 1, chains: [...chains.values()], attempts }), {
    flag: 'wx',
  })
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const options = Object.fromEntries(['arms', ...Object.keys(defaults)].map((name) => [name, { type: 'string' }]))
  const { values, positionals } = parseArgs({ options, allowPositionals: true })
  const { arms, ...numbers } = values
  if (positionals.length !== 1) throw new Error('Give the folder to write the study into.')
  const given = Object.fromEntries(Object.entries(numbers).map(([name, value]) => [name, Number(value)]))
  writeStudy(positionals[0], { ...given, arms: arms?.split(',') })
}
