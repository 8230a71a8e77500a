// A linter in `always` that fails on the start tree may go on failing, with no new errors, until a step mends it.

import { splitIntoPrograms } from '../../runners/index.js'
import type { Failure, KnownErrors } from '../../store/index.js'
import { type PreparedTree, viewTree } from '../../test-environment/index.js'
import { relevantOutput } from '../../test-results/index.js'
import type { GradeRequest } from '../context.js'
import { suiteFailure } from '../failures/report-failures.js'
import { countShapes, findLinesBeyond, readErrorLines } from '../red-commands.js'

/** The commands that still fail on the tree that a step starts from. */
export function redAlwaysBefore({ kept, startResults }: Pick<GradeRequest, 'kept' | 'startResults'>): KnownErrors {
  return kept.findLast(({ verdict }) => verdict.redAlways)?.verdict.redAlways ?? startResults.redAlways ?? {}
}

/** Runs the commands of `known`. It gives a failure for each that has new errors, and the errors of all that still fail. */
export async function runRedAlways(prepared: PreparedTree, known: KnownErrors) {
  const failures: Failure[] = []
  const stillRed: KnownErrors = {}
  for (const [command, before] of Object.entries(known)) {
    const lines = await readAllErrors(prepared, command)
    if (lines.length === 0) continue
    stillRed[command] = countShapes(lines)
    const added = findLinesBeyond(before, lines)
    const lead = 'failed before this step too, and its old errors may stay. With the work it also says:'
    if (added.length > 0) failures.push(suiteFailure(command, `${lead}\n${relevantOutput(added.join('\n'))}`))
  }
  return { failures, stillRed }
}

/** In `eslint . && tsc`, an old error of the first would hide every new one of the second, so each runs by itself. */
async function readAllErrors(prepared: PreparedTree, name: string): Promise<string[]> {
  const ofWhole = await readErrorLines(prepared, { name, run: ({ exec }) => exec(['/bin/sh', '-c', name]) })
  const programs = await splitIntoPrograms(name, viewTree(prepared.environment.runtime.store, prepared.files))
  if (ofWhole.length === 0 || programs.length < 2) return ofWhole
  const lines: string[] = []
  for (const run of programs) lines.push(...(await readErrorLines(prepared, { name, run })))
  return lines.length > 0 ? lines : ofWhole
}
