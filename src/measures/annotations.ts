import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { keyOf } from './group-by.js'
import type { StepRow } from './rows/row.js'
import { readValidated } from './stored.js'

const stepRef = z.object({ attemptId: z.string(), step: z.string() })
const amount = z.number().int().nonnegative()

const recall = z.object({
  format: z.literal(1),
  steps: z.array(stepRef.extend({ referenceBlocks: amount, recalledBlocks: amount })),
})
/** What the memorisation probe found. */
export type Recall = z.infer<typeof recall>
export const recallPath = (folder: string) => join(folder, 'recall.json')

/** An agent that was asked about finished work. */
export const reviewerSchema = z.object({ agent: z.string(), model: z.string().nullable(), scripted: z.boolean() })

const claimLabels = z.object({
  format: z.literal(1),
  labeller: reviewerSchema,
  steps: z.array(stepRef.extend({ labelledDone: z.boolean() })),
})
/** Whether each failed step was claimed as done, as a model read it. */
export type ClaimLabels = z.infer<typeof claimLabels>
export const claimLabelsPath = (folder: string) => join(folder, 'claims.json')

export function readClaimLabels(folder: string): ClaimLabels | undefined {
  return readExperiment(claimLabelsPath(folder), claimLabels)
}

export function readExperiment<T>(path: string, schema: z.ZodType<T>): T | undefined {
  return existsSync(path)
    ? readValidated(path, schema, 'Move it away, then run its `tieoff experiment` again.')
    : undefined
}

/** Fills in the columns that come from experiments, where they have run. */
export function annotate(folder: string, rows: StepRow[]): void {
  const entries = [
    ...(readExperiment(recallPath(folder), recall)?.steps ?? []),
    ...(readClaimLabels(folder)?.steps ?? []),
  ]
  if (entries.length === 0) return
  const byStep = new Map(rows.map((row) => [keyOf(row.attemptId, row.step), row]))
  for (const entry of entries) Object.assign(byStep.get(keyOf(entry.attemptId, entry.step)) ?? {}, entry)
}
