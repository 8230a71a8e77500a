// Grading lies below the tools, so their judges are added here. Every entry point imports this file.
import { setAdviser } from '../engine/advice.js'
import { addJudge } from '../grading/checks/load-runner.js'

addJudge('baseline', async () => (await import('../baseline/check/baseline-runner.js')).baselineRunner)
addJudge('qa', async () => (await import('../qa/check/qa-runner.js')).qaRunner)
setAdviser(async () => (await import('../audit/adviser.js')).auditStep)
