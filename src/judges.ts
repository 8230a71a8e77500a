// Grading lies below the tools, so their judges are added here. Every entry point imports this file.
import { setAdviser } from './engine/advice.js'
import { addJudge } from './grading/judges.js'

addJudge('baseline', async () => (await import('./baseline/judge.js')).baselineRunner)
addJudge('qa', async () => (await import('./qa/check/judge.js')).qaRunner)
setAdviser(async () => (await import('./audit/adviser.js')).auditStep)
