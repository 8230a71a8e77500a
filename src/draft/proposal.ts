import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import type { Check } from '../plan/index.js'
import { projectFolder } from '../store/index.js'
import { hashOf, readJson, writeJson } from '../support/index.js'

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
