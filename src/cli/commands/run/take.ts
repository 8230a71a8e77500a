import { createInterface } from 'node:readline/promises'
import { styleFor, takeText } from '../../../report/index.js'
import { findRun, listSealedTestsToAdd, takeRun } from '../../../run/index.js'
import { Interrupted, someOf } from '../../../support/index.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'

export async function take(
  options: OutputOptions & { run?: string; withTests?: boolean; seen?: string },
): Promise<number> {
  const folder = await findRun(process.cwd(), options.run)
  const canAsk = process.stdin.isTTY && process.stdout.isTTY && !options.json
  const withTests = options.withTests ?? (canAsk && (await askForTests(await listSealedTestsToAdd(folder))))
  const result = await withQuietProgress((progress) => takeRun(folder, { ...progress, withTests, seen: options.seen }))
  printResult(options, result, () => takeText(result, styleFor(process.stdout)))
  return result.outcome === 'conflict' || result.outcome === 'failed' ? exitCodes.failed : exitCodes.passed
}

async function askForTests(paths: string[]): Promise<boolean> {
  if (paths.length === 0) return false
  const terminal = createInterface({ input: process.stdin, output: process.stdout })
  const closed = new AbortController()
  terminal.on('close', () => closed.abort())
  try {
    const question = `Also commit the sealed tests, ${someOf(paths, 4)}? [y/N] `
    return /^y/i.test((await terminal.question(question, { signal: closed.signal })).trim())
  } catch {
    throw new Interrupted()
  } finally {
    terminal.close()
  }
}
