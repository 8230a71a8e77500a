// Grading lies below the tools, so their judges are added here. Every entry point imports this file.
import { addJudge } from '../grading/index.js'

addJudge('baseline', async () => (await import('../baseline/index.js')).baselineRunner)
addJudge('qa', async () => (await import('../qa/index.js')).qaRunner)
