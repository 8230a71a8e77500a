import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { hasNonUtf8Name, listPathsUnder, readInRoot } from '../../../environment/index.js'
import { CannotRunError, clip, decodeText, jsonAs, oneLine } from '../../../support/index.js'
import { readReport, type TestResult } from '../../../test-results/index.js'

const namedRewards = z
  .record(z.string(), z.union([z.number(), z.boolean().transform(Number)]))
  .refine((rewards) => Object.keys(rewards).length > 0)
const decimal = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i

/** Reads the rewards in a verifier's folder of logs. `whose` begins the message if there are none to read. */
export function readRewards(logs: string, whose: string): Record<string, number> | undefined {
  const name = ['reward.json', 'reward.txt'].find((each) => lstatSync(join(logs, each), { throwIfNoEntry: false }))
  if (!name) return undefined
  const isPlain = lstatSync(join(logs, name)).isFile()
  const text = decodeText((isPlain && readInRoot(logs, name)) || Buffer.alloc(0)).trim()
  const rewards = name === 'reward.txt' ? parseNumber(text) : jsonAs(text, namedRewards)
  if (rewards) return rewards
  const fault = !isPlain ? 'is no plain file' : text ? `holds "${clip(oneLine(text), 100)}"` : 'is empty'
  const wanted = name === 'reward.txt' ? 'one number' : 'an object of numbers'
  throw new CannotRunError(
    `${whose} left no reward that can be read: /logs/verifier/${name} ${fault}, and must hold ${wanted}.`,
  )
}

// Weights that should add up to 1 may miss it in the last digit.
const rounding = 1e-9
const countedRewards = (rewards: Record<string, number>) =>
  'reward' in rewards ? [rewards.reward] : Object.values(rewards)

export const isFull = (rewards: Record<string, number>) =>
  countedRewards(rewards).every((reward) => Math.abs(reward - 1) < rounding)

/** A count or a percentage does not say what full credit is: 30 may be a poor score. */
export const isOffScale = (rewards: Record<string, number>) =>
  countedRewards(rewards).some((reward) => reward > 1 + rounding)

function parseNumber(text: string): Record<string, number> | undefined {
  return decimal.test(text) ? namedRewards.safeParse({ reward: Number(text) }).data : undefined
}

const owned = z.object({ name: z.string(), extra: z.object({ step: z.string().optional() }).optional() })
const ctrf = z.object({ results: z.object({ tests: z.array(owned) }) })

/** The tests in the reports that a verifier left, each with the step that a CTRF report's `extra.step` gives it to. */
export function readTests(logs: string): (TestResult & { owner?: string })[] {
  const tests = listPathsUnder(logs, hasNonUtf8Name)
    .filter((path) => /\.(xml|json|tap|trx)$/.test(path))
    .flatMap((path) => {
      const bytes = readInRoot(logs, path.slice(logs.length)) ?? Buffer.alloc(0)
      const found = readReport(bytes).tests
      const owners = jsonAs(decodeText(bytes), ctrf)?.results.tests ?? []
      return found.map((test, index) => ({
        ...test,
        owner: owners.length === found.length ? owners[index]?.extra?.step : undefined,
      }))
    })
  return [...new Map(tests.map((test) => [test.id, test])).values()]
}
