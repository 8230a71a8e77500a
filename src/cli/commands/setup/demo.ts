import { cpSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { quote } from 'shell-quote'
import { answerQuestion, askPlan } from '../../../ask/index.js'
import { findPlan } from '../../../project/index.js'
import { styleFor } from '../../../report/index.js'
import { findRun, startRun } from '../../../run/index.js'
import { git, plainGitEnv } from '../../../store/index.js'
import { assetPath, CannotRunError, realPath } from '../../../support/index.js'
import type { OutputOptions } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'
import { answerLine } from '../../terminal/questions/answer-text.js'
import { printedCard } from '../../terminal/questions/question-card.js'
import { runUnattended } from '../run/run.js'

const introduction = `This demo's examiner is a script, not a model. So is its agent, which makes
three mistakes on purpose and says "done" each time. The engine, the seal and
the checks are the real ones.

In the evening, \`tieoff ask\` finds what the requests leave open.
`

const night = `
At night, \`tieoff run\` hands the steps to the agent. Step 4 has no check but
that answer.
`

const morning = (root: string, run: string) => `
In the morning, a probe shows that step 4 also began to round prices, which
nobody asked for. To make the earlier result a check, run this in the project:

  tieoff pin 'node shop.js 19.99' --before

The examiner, the answer and the agent were scripted.
The project, with its CHAIN.md, is in ${root}
To see the night's report, with every round and diff, in your browser:

  tieoff review ${run}
`

export async function demo(options: OutputOptions): Promise<number> {
  const folder = realPath(mkdtempSync(join(tmpdir(), 'tieoff-demo-')))
  cpSync(assetPath('demo'), folder, { recursive: true })
  const cwd = join(folder, 'shop')
  const inShop = { cwd, env: plainGitEnv }
  await git(['init', '--quiet', '--template='], inShop)
  await git(['add', '--all'], inShop)
  await git(['commit', '--quiet', '--message=Start the shop'], inShop)
  // The scripts are tieoff's own, so they need no sandbox to be safe.
  const scripted = (name: string) => ({ agentCmd: quote([process.execPath, join(folder, name)]), noSandbox: true })
  process.stderr.write(`${introduction}\n`)
  await askAndAnswer(cwd, scripted('scripted-examiner.mjs'))
  process.stderr.write(`${night}\n`)
  const { root, plan } = await findPlan(cwd)
  const code = await runUnattended(options, (progress) =>
    startRun(root, plan, scripted('scripted-agent.mjs'), progress),
  )
  if (!options.json && code === 0) process.stdout.write(morning(root, basename(await findRun(root))))
  return code
}

async function askAndAnswer(cwd: string, examiner: { agentCmd: string }): Promise<void> {
  const { root, plan } = await findPlan(cwd)
  const { open, unexamined, discarded } = await withQuietProgress((progress) => askPlan(root, plan, examiner, progress))
  const [asked] = open
  if (!asked)
    throw new CannotRunError(`The demo's question was lost: ${unexamined[0]?.message ?? discarded[0]?.reason}`)
  const option = asked.question.options.indexOf('60') + 1
  const saved = await answerQuestion(cwd, asked.question.id, { option }, {})
  const card = printedCard(asked, { columns: 80, colors: styleFor(process.stderr).colors })
  process.stderr.write(`${[...card, '', `The demo presses ${option} for you.`, answerLine(saved)].join('\n')}\n`)
}
