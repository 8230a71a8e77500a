#!/usr/bin/env node
import { CommanderError } from 'commander'
import {
  CannotRunError,
  InputError,
  Interrupted,
  isOperationalError,
  messageOf,
  plainText,
  windowsFix,
} from '../support/index.js'
import { programOf } from './program.js'
import { exitCodes } from './terminal/output.js'

// A closed terminal or pipe must not end a run in the middle of a step.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

const words = process.argv.slice(2)
const takesRest = ['run', 'resume', 'record', 'bench', 'experiment', 'draft', 'ask', 'qa'].includes(words[0] ?? '')
const split = takesRest && words.includes('--') ? words.indexOf('--') : words.length
const args = words.slice(0, split)

try {
  if (process.platform === 'win32') throw new CannotRunError(windowsFix.join('\n'))
  const setExit = (code: number) => {
    process.exitCode = code
  }
  await programOf(words.slice(split + 1), setExit)
    .hook('preAction', keepHeapSmall)
    .parseAsync(args, { from: 'user' })
} catch (error) {
  process.exitCode = reportError(error)
}

/** On a machine with memory to spare, V8 lets garbage grow to three times what is in use. */
async function keepHeapSmall(): Promise<void> {
  const { setFlagsFromString } = await import('node:v8')
  setFlagsFromString('--heap-growing-percent=20')
}

function reportError(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return exitCodes.passed
  const isInput = error instanceof InputError || error instanceof CommanderError
  const message = plainText(error instanceof Interrupted ? 'Stopped on request.' : messageOf(error))
  if (!isInput && !isOperationalError(error))
    process.stderr.write(
      `This is a bug in tieoff. A run that it stopped can be resumed.\n${error instanceof Error ? error.stack : message}\n`,
    )
  else if (!(error instanceof CommanderError)) process.stderr.write(`${message}\n`)
  if (args.includes('--json')) {
    const details = error instanceof InputError ? error.details : {}
    process.stdout.write(`${JSON.stringify({ outcome: 'error', error: message, steps: [], ...details }, null, 2)}\n`)
  }
  return isInput ? exitCodes.badInput : exitCodes.error
}
