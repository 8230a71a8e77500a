import type { GradingContext } from '../grading/index.js'
import type { Finding, TreeId } from '../store/index.js'
import { Interrupted, messageOf } from '../support/index.js'

/** Says what it thinks of the tests that a step's work added to `base`. */
export type Adviser = (grader: GradingContext, base: TreeId, tree: TreeId) => Promise<Finding[]>

let load: (() => Promise<Adviser>) | undefined

/** The audit lies above the engine, so it is named from there, and loaded only by a run that asks for it. */
export function setAdviser(loader: () => Promise<Adviser>): void {
  load = loader
}

/** Advice decides nothing, so nothing but the user's own stop comes out of here. */
export async function auditWork(grader: GradingContext, base: TreeId, tree: TreeId): Promise<Finding[]> {
  try {
    if (!load) throw new Error('The audit is not loaded.')
    return base === tree ? [] : await (await load())(grader, base, tree)
  } catch (error) {
    if (error instanceof Interrupted) throw error
    const facts = [{ name: 'Why', text: messageOf(error) }]
    return [{ source: 'audit', title: 'The audit could not run', label: 'unknown', weight: 'advice', facts }]
  }
}
