import { type Exit, outputOf } from '../../sandbox/index.js'
import { clipStart, plainText } from '../../support/index.js'
import { withoutTimings } from '../../test-results/index.js'
import type { ExecContext } from '../runner.js'

export const outputLimit = 2000

/** Removes what differs between two runs with the same result: temporary folders and process ids. */
export function normaliseOutput(text: string, { root, repoRoot = root, scratch, cache }: ExecContext): string {
  return plainText(text)
    .replaceAll(scratch, '<scratch>')
    .replaceAll(cache, '<cache>')
    .replaceAll(`file://${encodeURI(repoRoot)}/`, '')
    .replaceAll(`${repoRoot}/`, '')
    .replaceAll(repoRoot, '.')
    .replace(/\(node:\d+\) /g, '')
    .replace(/^npm (error|ERR!) A complete log.*/gm, '')
    .trim()
}

/** The end of a command's output, for a problem. */
export function endOfOutput(exit: Exit, context: ExecContext): string {
  return clipStart(withoutTimings(normaliseOutput(outputOf(exit), context)), outputLimit)
}
