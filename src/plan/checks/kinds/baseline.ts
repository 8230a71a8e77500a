import { readFileSync } from 'node:fs'
import { posix, resolve } from 'node:path'
import { z } from 'zod'
import { decodeText, hashOf, listFolder } from '../../../support/index.js'
import type { Check } from '../../chain.js'
import { didYouMean, nearestName } from '../../nearest.js'
import type { LineReporter } from '../../problems.js'

type BaselineCheck = Extract<Check, { kind: 'baseline' }>

const words = z.array(z.string())
// Only what a plan needs to know. The judge reads the rest.
const head = z.object({
  format: z.literal(1),
  command: words,
  against: z.object({ command: words.optional() }).optional(),
})

export const baselinesFolder = (checks: string) => posix.join(checks, 'baselines')
export const baselineFile = (checks: string, name: string) => posix.join(baselinesFolder(checks), `${name}.json`)

/** Binds a check to its recording, so that recording again makes it another check. */
export function findBaseline(check: BaselineCheck, root: string, checks: string, report: LineReporter): BaselineCheck {
  const { name } = check
  const file = baselineFile(checks, name)
  const known = listFolder(resolve(root, baselinesFolder(checks))).flatMap(
    (entry) => /^(.+)\.json$/.exec(entry)?.[1] ?? [],
  )
  if (!known.includes(name)) {
    const hint = didYouMean(nearestName(name, known, 3))
    // Not an error, since a plan is often written first. Only running it is refused.
    report.warn(`There is no baseline ${name} at ${file}. Record it with \`tieoff record ${name} -- COMMAND\`.${hint}`)
    return check
  }
  try {
    const data: unknown = JSON.parse(decodeText(readFileSync(resolve(root, file))))
    const { command, against } = head.parse(data)
    const commands = [command, against?.command ?? []].map(commandText).filter(Boolean)
    return { ...check, recording: { file, hash: hashOf(data), commands } }
  } catch {
    report.error(`${file} is damaged, or comes from a newer tieoff. Restore it, or record it again with --force.`)
    return check
  }
}

/** A program and its arguments, as they would be typed. */
export function commandText(argv: string[]): string {
  if (argv.length === 3 && argv[0] === '/bin/sh') return argv[2] ?? ''
  return argv.map((word) => (/^[\w@%+=:,./{}-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ')
}
