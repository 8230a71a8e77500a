import { InvalidArgumentError } from 'commander'
import { parseDuration } from '../support/duration.js'

export function duration(typed: string): number {
  const milliseconds = parseDuration(typed)
  if (milliseconds === undefined)
    throw new InvalidArgumentError('Give a duration with its unit, such as 90s, 30m or 1h30m, of at most 24 days.')
  return milliseconds
}

export function wholeNumber(typed: string): number {
  if (!/^\d{1,9}$/.test(typed)) throw new InvalidArgumentError('Give a whole number, 0 or more.')
  return Number(typed)
}

export function dollars(typed: string): number {
  const amount = Number(/^\$?(\d+(?:\.\d+)?|\.\d+)$/.exec(typed)?.[1])
  if (!(amount > 0 && Number.isFinite(amount)))
    throw new InvalidArgumentError('Give US dollars above zero, such as 5 or 2.50.')
  return amount
}
