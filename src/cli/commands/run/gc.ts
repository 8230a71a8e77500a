import { collectGarbage } from '../../../run/index.js'
import { count } from '../../../support/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'

export async function gc(options: OutputOptions & { all?: boolean }): Promise<void> {
  const collected = await collectGarbage(options.all === true)
  const kept = collected.kept.map(({ path, reason }) => `Kept ${path}: ${reason}`)
  printResult(options, collected, () =>
    [...kept, `Freed ${count(collected.freed.length, 'folder')}. Branches, refs and journals stay.`].join('\n'),
  )
}
