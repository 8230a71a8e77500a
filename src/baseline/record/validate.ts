import {
  type Expectation,
  type ExpectedLine,
  isWord,
  maskPlaceholder,
  type Observation,
  showLine,
  slotsOf,
  splitJsonLine,
  tokensOf,
} from '../../masks/index.js'
import { pathMatcher } from '../../plan/index.js'
import { clipStart, count, InputError, plainText } from '../../support/index.js'
import type { BaselineSpec } from '../format.js'

const crash =
  /^Traceback \(most recent|^Node\.js v\d|^ {4}at .*\bnode:|^(\w*(Type|Reference|Syntax)Error: |Error: Cannot find module)|^(panic|fatal error): |panicked at |^Exception in thread|Segmentation fault|No module named|can't open file|npm (ERR!|error)|(command )?not found$/m
const outage =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|fetch failed|connection refused|could not (resolve|connect)|failed to connect|network is unreachable|name resolution/i

/** A case's exit code or status. */
export function statusOf({ parts }: Observation): number {
  return Number((parts['exit code'] ?? parts.status)?.lines[0])
}

export const hasSucceeded = (seen: Observation) => (seen.parts.status ? statusOf(seen) < 400 : statusOf(seen) === 0)

/** What a case printed, for a message. */
export function outputExcerpt({ parts }: Observation): string {
  const lines = ['stdout', 'stderr', 'body'].flatMap((part) => parts[part]?.lines ?? [])
  return clipStart(plainText(lines.join('\n')), 1500).replace(/^/gm, '    ')
}

/** A baseline of a failure would pass every tree that fails in the same way, and no other. */
export function refuseFailures({ allowsErrors }: BaselineSpec, observed: Observation[]): void {
  for (const seen of observed) {
    const [subject, status] = [seen.name || 'The command', statusOf(seen)]
    if (seen.trouble) throw new InputError(`${subject} ${seen.trouble}`)
    const excerpt = outputExcerpt(seen)
    const isCommand = !seen.parts.status
    const how = `${subject} ${isCommand ? 'exited with' : 'was answered with'} ${status}`
    if (isCommand && (status === 126 || status === 127))
      throw new InputError(`${how}: it could not be started.\n${excerpt}\n${treeHint}`)
    const stderr = seen.parts.stderr?.lines.join('\n') ?? ''
    // In a pipeline, a crash can end with 0.
    const hasNoResult = status !== 0 || seen.parts.stdout?.lines.length === 0
    const isOutage = outage.test(hasSucceeded(seen) ? stderr : excerpt)
    const isCrash = isCommand ? status > 128 || (hasNoResult && crash.test(stderr)) : status >= 500
    if (allowsErrors || !(isOutage || isCrash)) continue
    const hint = isOutage ? 'Checks have no network unless the plan says "network: true".' : treeHint
    throw new InputError(
      `${how}, which looks like ${isOutage ? 'an outage' : 'a crash'}.\n${excerpt}\n${hint} If this is the behaviour to keep, add --allow-errors.`,
    )
  }
  const [first] = observed
  if (first && !allowsErrors && (observed.length > 1 || first.parts.status) && !observed.some(hasSucceeded)) {
    throw new InputError(
      `Every case failed, such as ${first.name} with ${statusOf(first)}.\n${outputExcerpt(first)}\nIf this is the behaviour to keep, add --allow-errors.`,
    )
  }
}

const treeHint =
  'It runs on a copy of the tree, without ignored files: the plan\'s "setup", "build" and "copy" supply those.'

/** A flag that named nothing is a mistake, which would leave something unchecked or unmasked. */
export function refuseUnusedFlags({ masks, files }: BaselineSpec, observed: Observation[]): void {
  const written = observed.flatMap(({ parts }) =>
    Object.keys(parts).flatMap((part) => /^file (.*)/s.exec(part)?.[1] ?? []),
  )
  const unwritten = files.find((pattern) => !written.some(pathMatcher(pattern)))
  if (unwritten !== undefined)
    throw new InputError(`--file ${unwritten}: the command did not write it. Such a file is removed before each run.`)
  const used = new Set(hiddenIn(observed).map(({ mask }) => mask))
  const unused = masks.find((mask) => !used.has(mask))
  if (unused !== undefined)
    throw new InputError(
      `--mask ${unused} matches nothing. It is tried on each line; in JSON, give a path such as '$.id'.`,
    )
}

export function hiddenIn(observed: Observation[]) {
  return observed.flatMap(({ parts }) => Object.values(parts).flatMap((reading) => reading.hidden ?? []))
}

/** Counts words and values, since one timestamp has more characters than the total beside it. */
export function refuseMostlyMasked(cases: Expectation[], observed: Observation[]): void {
  const lines = cases.flatMap(({ parts }) =>
    Object.entries(parts).flatMap(([part, each]) => (['exit code', 'status', 'headers'].includes(part) ? [] : each)),
  )
  const wordsIn = (text: string) => tokensOf(text).filter(isWord).length
  const masked = sum(lines.map(valuesMaskedIn)) + sum(hiddenIn(observed).map(({ text }) => wordsIn(text)))
  const texts = lines.map(checkedText)
  const checked = sum(texts.map(wordsIn))
  const hasValue = texts.some((text) => wordsIn(text.replace(/[\w -]+[:=]/g, '')) > 0)
  if (masked === 0 || (masked <= checked && hasValue)) return
  const share = hasValue ? `${masked} of its ${count(masked + checked, 'word')} would be` : 'every value in it would be'
  throw new InputError(
    `This baseline would be mostly masked: ${share} hidden, so it could not catch much. Record a command that prints more of its results, or fix its seed and its clock.`,
  )
}

/** A time's fraction after a comma, as Python's logging writes it, is no second value. */
function valuesMaskedIn(line: ExpectedLine): number {
  const slots = slotsOf(line).length
  return slots && slots - (showLine(line).match(/<timestamp>,<number>/g)?.length ?? 0)
}

/** What is still compared of a line. Of a JSON path, only the last key counts. */
function checkedText(line: ExpectedLine): string {
  const text = typeof line === 'string' ? line : line.map((piece) => (typeof piece === 'string' ? piece : '#')).join('')
  if (/^\((a line of JSON|no newline at the end)\)$/.test(text)) return ''
  const [path, value] = splitJsonLine(text) ?? []
  const shown = path === undefined ? text : `${/[\w-]*$/.exec(path)?.[0]}=${value}`
  return shown.replace(new RegExp(`${maskPlaceholder}( (string|number|boolean)$)?`, 'g'), '#')
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0)
