import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { normaliseTyped, type Plan, PlanTableEditor, readPlan, type Step, saysNone, writeCheck } from '../plan/index.js'
import { InputError, removePath, replaceFile } from '../support/index.js'
import { checkOf, type Proposal, readProposals, saveProposals } from './proposal.js'

export function findProposal(root: string, plan: Plan, id: string): Proposal {
  const waiting = readProposals(root, plan.path)
  const found = waiting.find((proposal) => proposal.id === id)
  if (found) return found
  const ids = waiting.map((proposal) => proposal.id).join(', ')
  throw new InputError(`There is no drafted check ${id}. ${ids ? `These wait: ${ids}.` : 'Run `tieoff draft` first.'}`)
}

export function dropProposal(root: string, { path }: Plan, { id }: Proposal): void {
  const others = readProposals(root, path).filter((proposal) => proposal.id !== id)
  saveProposals(root, path, others)
}

/** Makes a proposal one of its step's checks: its files go in the sealed folder, and its item in the plan. */
export async function acceptProposal(root: string, path: string, proposal: Proposal): Promise<void> {
  const plan = await readPlan(path, root)
  const step = plan.chain.steps.find(({ id }) => id === proposal.step)
  if (step?.request !== proposal.request)
    throw new InputError(`Step ${proposal.step} has changed since ${proposal.id} was drafted. Draft its checks again.`)
  const files = findNewFiles(root, plan, step, proposal)
  const bytes = readFileSync(path)
  const edited = withItem(bytes, step, writeCheck({ ...checkOf(proposal.check), drafted: true }))
  for (const [file, text] of files) {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, text, { flag: 'wx' })
  }
  replaceFile(path, edited)
  if (!hasProposedCheck(await readPlan(path, root), step, proposal)) {
    replaceFile(path, bytes)
    for (const [file] of files) removePath(file)
    throw new InputError(`${proposal.id} would not read back from the plan as it was drafted. Add it by hand.`)
  }
  dropProposal(root, plan, proposal)
}

function findNewFiles(root: string, { chain }: Plan, step: Step, { id, check }: Proposal): [string, string][] {
  const sealed = chain.steps.flatMap(({ files }) => files)
  return Object.entries(check.kind === 'tests' ? check.files : {}).flatMap(([to, text]): [string, string][] => {
    const file = resolve(root, chain.settings.checks, step.id, to)
    const rivals = [
      file,
      resolve(root, to),
      ...sealed.flatMap((other) => (other.to === to ? resolve(root, other.from) : [])),
    ]
    if (rivals.some((rival) => existsSync(rival) && readFileSync(rival, 'utf8') !== text))
      throw new InputError(`${id} would replace another version of ${to}. Discard it, or draft step ${step.id} again.`)
    return existsSync(file) ? [] : [[file, text]]
  })
}

function withItem(bytes: Buffer, { line = 1 }: Step, item: string): Buffer {
  const text = new PlanTableEditor(bytes)
  const position = text.column('check', "Check the agent can't edit")
  const cell = text.table().rows.find((row) => row.line === line)?.cells[position] ?? ''
  text.setCell(line, position, !normaliseTyped(cell) || saysNone(cell) ? item : `${cell}<br>${item}`)
  return text.bytes()
}

function hasProposedCheck({ chain }: Plan, before: Step, { check }: Proposal): boolean {
  const checks = chain.steps.find(({ id }) => id === before.id)?.checks ?? []
  const last = checks.length === before.checks.length + 1 ? checks.at(-1) : undefined
  if (check.kind === 'tests') return last?.kind === 'tests' && last.files.includes(check.path)
  return last?.kind === 'command' && last.command === check.command && last.prints === check.prints
}
