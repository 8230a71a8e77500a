import { cpSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { quote } from 'shell-quote'
import { findPlan } from '../../../project/index.js'
import { startRun } from '../../../run/index.js'
import { git, plainGitEnv } from '../../../store/index.js'
import { assetPath, realPath } from '../../../support/index.js'
import type { OutputOptions } from '../../terminal/output.js'
import { runUnattended } from '../run/run.js'

const introduction = `This demo's agent is a script, not a model. It makes two mistakes on purpose, and says "done" both times.
The engine, the seal and the tests are the real ones.

`

export async function demo(options: OutputOptions): Promise<number> {
  const folder = realPath(mkdtempSync(join(tmpdir(), 'tieoff-demo-')))
  cpSync(assetPath('demo'), folder, { recursive: true })
  const cwd = join(folder, 'shop')
  const inShop = { cwd, env: plainGitEnv }
  await git(['init', '--quiet', '--template='], inShop)
  await git(['add', '--all'], inShop)
  await git(['commit', '--quiet', '--message=Start the shop'], inShop)
  process.stderr.write(introduction)
  const { root, plan } = await findPlan(cwd)
  const agentCmd = quote([process.execPath, join(folder, 'scripted-agent.mjs')])
  // The script is tieoff's own, so it needs no sandbox to be safe.
  const code = await runUnattended(options, (progress) => startRun(root, plan, { agentCmd, noSandbox: true }, progress))
  if (!options.json) process.stdout.write(`\nThe agent was scripted. The project, with its CHAIN.md, is in ${root}\n`)
  return code
}
