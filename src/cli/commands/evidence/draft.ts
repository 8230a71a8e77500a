import { createInterface } from 'node:readline/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { quote } from 'shell-quote'
import {
  acceptProposal,
  checkOf,
  draftChecks,
  dropProposal,
  findProposal,
  type Proposal,
  readProposals,
} from '../../../ask/index.js'
import { type Plan, writeCheck } from '../../../plan/index.js'
import { findPlan } from '../../../project/index.js'
import { clip, count, InputError, oneLine, plainText } from '../../../support/index.js'
import { flagsOf, type RunOptions } from '../../flags/run-options.js'
import { exitCodes, printResult } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'

interface Options extends RunOptions {
  plan?: string
  list?: boolean
  accept?: string[]
  discard?: string[]
}

export async function draft(step: string | undefined, options: Options, agentArgs: string[]): Promise<number> {
  const { root, plan } = await findPlan(process.cwd(), options.plan)
  const [taken, dropped] = [options.accept, options.discard].map((ids = []) =>
    [...new Set(ids)].map((id) => findProposal(root, plan, id)),
  )
  const isDeciding = options.accept !== undefined || options.discard !== undefined
  const { discarded = [], usage = {} } =
    isDeciding || options.list
      ? {}
      : await withQuietProgress((progress) => draftChecks(root, plan, step, flagsOf(options, agentArgs), progress))
  for (const proposal of taken ?? []) await acceptProposal(root, plan.path, proposal)
  for (const proposal of dropped ?? []) dropProposal(root, plan, proposal)
  for (const { step, check, reason } of options.json ? [] : discarded)
    process.stdout.write(`${oneLine(`Step ${step}: discarded ${check}, because ${reason}`)}\n`)

  const mayAsk = !isDeciding && !options.json && process.stdin.isTTY && process.stdout.isTTY
  const accepted = (mayAsk ? await askAbout(root, plan) : (taken ?? [])).map(({ id }) => id)
  const proposals = readProposals(root, plan.path)
  const ids = quote(proposals.map(({ id }) => id))
  const where = options.plan ? ` --plan ${quote([options.plan])}` : ''
  const lines = [
    ...(isDeciding || mayAsk ? [] : proposals.map(describe)),
    ...(accepted.length > 0 ? [`Added ${count(accepted.length, 'drafted check')} to the plan.`] : []),
    proposals.length > 0
      ? `Waiting for you: ${count(proposals.length, 'check')}. Accept those that any right solution must pass, or --discard them:\n  tieoff draft${where} --accept ${ids}`
      : 'No drafted check is waiting.',
  ]
  printResult(options, { proposals, accepted, discarded, usage }, () => lines.join('\n'))
  if (proposals.length > 0 && !isDeciding) return exitCodes.waiting
  return isDeciding || options.list || accepted.length > 0 ? exitCodes.passed : exitCodes.failed
}

function describe({ id, step, request, check, failure }: Proposal): string {
  const files = Object.entries(check.kind === 'tests' ? check.files : {})
  return plainText(
    [
      `\n${id}, for step ${step}: ${clip(oneLine(request), 100)}`,
      ...(check.kind === 'command' ? [`  ${writeCheck(checkOf(check))}`] : []),
      ...files.map(([path, text]) => `  ${path}\n${text.trimEnd().replace(/^/gm, '  │ ')}`),
      `  Fails now: ${failure}\n`,
    ].join('\n'),
  )
}

async function askAbout(root: string, plan: Plan): Promise<Proposal[]> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout, prompt: '' })
  const closed = new AbortController()
  terminal.on('close', () => closed.abort())
  const accepted: Proposal[] = []
  try {
    // What was typed while the agent worked is no answer to a check that nobody has seen.
    await sleep(100)
    if (!closed.signal.aborted) terminal.write('', { ctrl: true, name: 'u' })
    for (const proposal of readProposals(root, plan.path)) {
      // Not a part of the question, which is drawn again at each correction.
      process.stdout.write(describe(proposal))
      const question = 'Must any right solution pass this? [y]es, [n]o, or Enter to decide later: '
      const answer = await terminal.question(question, { signal: closed.signal }).catch(() => undefined)
      if (answer === undefined) break
      if (/^no?$/i.test(answer.trim())) dropProposal(root, plan, proposal)
      if (!/^y(es)?$/i.test(answer.trim())) continue
      try {
        await acceptProposal(root, plan.path, proposal)
        accepted.push(proposal)
      } catch (error) {
        if (!(error instanceof InputError)) throw error
        process.stderr.write(`${plainText(error.message)}\n`)
      }
    }
  } finally {
    terminal.close()
  }
  return accepted
}
