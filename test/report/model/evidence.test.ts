import { expect, test } from 'vitest'
import { readEvidence } from '../../../src/report/model/evidence.js'
import { readReportModel } from '../../../src/report/model/report-model.js'
import { inProcess } from '../../support/library.js'
import { has, make, makeRepo, plan } from '../../support/repo.js'

test('an agent that streams JSON gets a transcript that people can read, with secrets masked', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]]) }, { SHOP_TOKEN: 'hunter2hunter2' })
  await inProcess(repo, async ({ emit }, shell) => {
    await shell(`${make('a')}; echo '{"type":"noise"}'`)
    emit({ type: 'text', text: 'I will log in.' })
    emit({ type: 'command', command: 'login hunter2hunter2', state: 'started' })
    emit({ type: 'command', command: 'login hunter2hunter2', state: 'ended', exitCode: 3 })
    emit({ type: 'edit', path: 'a' })
  }).run()
  const [{ transcript }] = readEvidence(readReportModel(repo.runFolder()))
  expect(transcript.text).toBe('\nI will log in.\n\n$ login [secret]\n  exit 3\nedits a\n')
})
