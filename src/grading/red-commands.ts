// A command that fails without the work cannot be judged by its exit code, so its output is compared.

import { stripVTControlCharacters } from 'node:util'
import type { ExecContext } from '../runners/index.js'
import { type Exit, outputOf } from '../sandbox/index.js'
import type { Failure, Files } from '../store/index.js'
import { groupBy, hashOf } from '../support/index.js'
import type { PreparedTree } from '../test-environment/index.js'
import { kindOfOutputLine, outputWithoutStackTraces, relevantOutput } from '../test-results/index.js'
import type { GradingContext } from './context.js'
import { suiteFailure } from './failures/report-failures.js'
import { composeTrees, prepareForAlways } from './trees/grading-trees.js'

export interface RedCommand {
  name: string
  run(context: ExecContext): Promise<unknown>
}

/** In a plain `a && b`, each part runs whatever becomes of the one before, which could else hide its errors. */
export function redShellCommand(command: string): RedCommand {
  const parts = /['"`|;(){}#\n\\]/.test(command) ? [command] : command.split('&&').map((part) => part.trim())
  const script = parts.length > 1 ? parts.map((part) => `${part} || { echo 'failed: ${part}'; tieoff_exit=1; }`) : parts
  const ending = parts.length > 1 ? ['exit $tieoff_exit'] : []
  return { name: command, run: ({ exec }) => exec(['/bin/sh', '-c', [...script, ...ending].join('\n')]) }
}

/** The commands that fail on `combined` with output that they do not have on the start tree. */
export async function findNewErrors(
  context: GradingContext,
  commands: RedCommand[],
  combined: Files,
): Promise<Failure[]> {
  if (commands.length === 0) return []
  const before = await readErrors(context, commands, context.startFiles)
  const after = await readErrors(context, commands, combined)
  return commands.flatMap(({ name }, index) => {
    const added = findNewLines(before[index] ?? [], after[index] ?? [])
    const lead = 'fails on your branch already, and with the work it also says:'
    return added.length > 0 ? suiteFailure(name, `${lead}\n${relevantOutput(added.join('\n'))}`) : []
  })
}

async function readErrors(context: GradingContext, commands: RedCommand[], snapshot: Files): Promise<string[][]> {
  const prepared = await prepareForAlways(context, await composeTrees(context, { snapshot }))
  const errors: string[][] = []
  for (const command of commands) errors.push(await readErrorLines(prepared, command))
  return errors
}

/** Stands for the failure itself, since a command may print nothing. */
const failedLine = 'It failed.'

/** The lines that a command prints as it fails. One that passes has none. */
export async function readErrorLines(prepared: PreparedTree, command: RedCommand): Promise<string[]> {
  const exits: Exit[] = []
  const output = await prepared.use(async (execContext) => {
    const exec: ExecContext['exec'] = async (...args) => {
      const exit = await execContext.exec(...args)
      exits.push(exit)
      return exit
    }
    await command.run({ ...execContext, exec })
    const failed = exits.filter(({ code }) => code !== 0)
    const texts = failed.map((exit) => `${outputOf(exit)}\n${exit.ended ? 'It did not finish.' : failedLine}`)
    return texts.join('\n').replaceAll(`${execContext.root}/`, '')
  })
  return output ? outputWithoutStackTraces(stripVTControlCharacters(output)).split('\n') : []
}

/** Positions, counts and times move with any change, so lines that differ only in those have one shape. */
const shapeOf = (line: string) => hashOf(line.replace(/\d[\d.]*|s\b|\s+/g, '')).slice(0, 10)
const isTelling = (line: string) => /\p{L}/u.test(line) && kindOfOutputLine(line) !== 'progress'

export function countShapes(lines: string[]): Record<string, number> {
  return Object.fromEntries([...groupBy(lines.filter(isTelling), shapeOf)].map(([shape, all]) => [shape, all.length]))
}

/** A line is new only where there are more of its shape than were counted before. */
export function findLinesBeyond(before: Record<string, number>, lines: string[]): string[] {
  const now = countShapes(lines)
  const hasGrown = (shape: string) => (now[shape] ?? 0) > (before[shape] ?? 0)
  const added = lines.filter((line) => isTelling(line) && hasGrown(shapeOf(line)))
  const printed = added.filter((line) => line !== failedLine)
  return printed.length > 0 ? printed : added
}

export function findNewLines(before: string[], after: string[]): string[] {
  return findLinesBeyond(countShapes(before), after)
}
