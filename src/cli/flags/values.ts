import { InvalidArgumentError } from 'commander'
import { parseDuration } from '../../support/index.js'

export function duration(typed: string): number {
  const milliseconds = parseDuration(typed)
  if (milliseconds === undefined)
    throw new InvalidArgumentError('Give a duration with its unit, such as 90s, 30m or 1h30m, of at most 24 days.')
  return milliseconds
}

/** For a flag that may be repeated. */
export const each = (typed: string, earlier: string[] = []) => [...earlier, typed]

export const atLeast = (least: number) => (typed: string) => {
  if (!/^\d{1,9}$/.test(typed) || Number(typed) < least)
    throw new InvalidArgumentError(`Give a whole number, ${least} or more.`)
  return Number(typed)
}

export const wholeNumber = atLeast(0)
export const positive = atLeast(1)

export function dollars(typed: string): number {
  const amount = Number(/^\$?(\d+(?:\.\d+)?|\.\d+)$/.exec(typed)?.[1])
  if (!(amount > 0 && Number.isFinite(amount)))
    throw new InvalidArgumentError('Give US dollars above zero, such as 5 or 2.50.')
  return amount
}

export const fromFlag = ['--from <ref>', 'start from this commit, not from the checkout as it stands'] as const
export const inRun = ['--run <id>', 'the run (default: the latest here)'] as const

function seenHash(typed: string): string {
  if (!/^[0-9a-f]{12}$/.test(typed))
    throw new InvalidArgumentError("Give the 12 characters that a report's command has, or a step's `seen` in --json.")
  return typed
}

export const seenFlag = [
  '--seen <hash>',
  'refuse if what you decide on is no longer as a report showed it',
  seenHash,
] as const
