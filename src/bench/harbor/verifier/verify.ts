import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { count, messageOf, realPath, removePath, writeUnder } from '../../../support/index.js'
import { scoreConfined, type VerifierPaths } from './confine.js'
import { prepareJob, type Score, Ungradable } from './job.js'

/** Grades one step of an exported task, and writes its reward and its report. Gives the exit code. */
export async function verifyTask(step: string, paths: VerifierPaths): Promise<number> {
  const began = Date.now()
  const write = (name: string, text: string) => writeUnder(paths.logs, name, `${text}\n`, 0o644)
  write('reward.txt', '0')
  const folder = realPath(mkdtempSync(join(tmpdir(), 'tieoff-verifier-')))
  process.env.TIEOFF_HOME = join(folder, 'state')
  let [score, code]: [Score, number] = [{ failures: [], passed: [] }, 4]
  let hasReward = true
  try {
    score = await scoreConfined({ folder, step, tree: await prepareJob(paths.tests, paths.workdir, folder) }, paths)
    code = score.failures.length > 0 ? 1 : 0
  } catch (error) {
    hasReward = !(error instanceof Ungradable)
    score.failures.push({ test: 'the verifier could not grade', step: '', message: messageOf(error) })
  }
  // Harbor would prefer this file.
  removePath(join(paths.logs, 'reward.json'))
  write('ctrf.json', JSON.stringify(toCtrf(score, began), null, 2))
  if (hasReward) write('reward.txt', code === 0 ? '1' : '0')
  else removePath(join(paths.logs, 'reward.txt'))
  for (const { test, message } of score.failures) console.log(`failed: ${test}\n${message.replace(/^/gm, '    ')}`)
  const otherwise = hasReward ? 'not passed' : 'not graded, so it has no reward'
  console.log(`Step ${step}: ${code === 0 ? `passed, with ${count(score.passed.length, 'check')}` : otherwise}`)
  removePath(folder)
  return code
}

function toCtrf({ failures, passed }: Score, start: number) {
  const entry = (status: string, { test, step, message }: { test: string; step: string; message?: string }) => ({
    name: test || 'the checks',
    status,
    duration: 0,
    message,
    extra: { step: step || undefined },
  })
  const tests = [...failures.map((each) => entry('failed', each)), ...passed.map((each) => entry('passed', each))]
  const counts = { tests: tests.length, passed: passed.length, failed: failures.length }
  const summary = { ...counts, skipped: 0, pending: 0, other: 0, start, stop: Date.now() }
  return { reportFormat: 'CTRF', specVersion: '0.0.0', results: { tool: { name: 'tieoff' }, summary, tests } }
}
