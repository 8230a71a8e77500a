import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { z } from 'zod'
import {
  type Check,
  isExampleCheck,
  normaliseTyped,
  type Plan,
  PlanTableEditor,
  readPlan,
  requestWithoutAnswers,
  type Step,
  saysNone,
  writeCheck,
} from '../../plan/index.js'
import { projectFolder } from '../../store/index.js'
import { hashOf, InputError, readJson, removePath, replaceFile, writeJson } from '../../support/index.js'

const draftedCheck = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('command'), command: z.string(), prints: z.string() }),
  /** `files` holds the text of the test file, and of the helpers and data that came with it. */
  z.object({ kind: z.literal('tests'), path: z.string(), files: z.record(z.string(), z.string()) }),
])
/** A check as the drafting agent gave it. */
export type DraftedCheck = z.infer<typeof draftedCheck>

const proposal = z.object({
  /** Follows from what is proposed, so that an id never stands for a check that the person has not read. */
  id: z.string(),
  step: z.string(),
  request: z.string(),
  check: draftedCheck,
  /** How it fails on the start tree. */
  failure: z.string(),
})
/** A drafted check that fails before the work, and waits for a person. It counts for nothing until accepted. */
export type Proposal = z.infer<typeof proposal>

const stored = z.object({ format: z.literal(1), proposals: z.array(proposal) })

// With tieoff's state, where no agent can read them.
const fileOf = (root: string, plan: string) => join(projectFolder(root), 'drafts', `${hashOf(plan)}.json`)

export function readProposals(root: string, plan: string): Proposal[] {
  return readJson(fileOf(root, plan), stored)?.proposals ?? []
}

export function saveProposals(root: string, plan: string, proposals: Proposal[]): void {
  mkdirSync(dirname(fileOf(root, plan)), { recursive: true, mode: 0o700 })
  writeJson(fileOf(root, plan), { format: 1, proposals })
}

export function checkOf(drafted: DraftedCheck): Extract<Check, { kind: 'tests' | 'command' }> {
  if (drafted.kind === 'command') return { ...drafted, keeps: false }
  return { kind: 'tests', path: drafted.path, files: [drafted.path], keeps: false }
}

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
  if (!step || requestWithoutAnswers(step.request) !== proposal.request)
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
  const last = checks.length === before.checks.length + 1 ? checks.findLast((each) => !isExampleCheck(each)) : undefined
  if (check.kind === 'tests') return last?.kind === 'tests' && last.files.includes(check.path)
  return last?.kind === 'command' && last.command === check.command && last.prints === check.prints
}
