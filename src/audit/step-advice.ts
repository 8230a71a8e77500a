import type { Finding, TreeId } from '../store/index.js'
import type { TestEnvironment } from '../test-environment/index.js'
import { auditTrees } from './audit.js'
import { listFindings } from './results/findings.js'

const stepBudgetMs = 3 * 60_000

/** Audits the tests that a step's work added to `base`, for a plan that has `audit: true`. */
export async function auditStep(environment: TestEnvironment, base: TreeId, tree: TreeId): Promise<Finding[]> {
  const { store } = environment.runtime
  const options = { timeoutMs: stepBudgetMs }
  const audit = await auditTrees(environment, await store.files(base), await store.files(tree), options)
  // A step is judged by sealed checks that the audit does not run, so a line without a test of the agent's is no news.
  if (audit.tests.length === 0) return listFindings({ ...audit, unprotected: [] })
  const facts = audit.notes.map((text) => ({ name: 'Note', text }))
  const notes: Finding = { source: 'audit', title: 'What the audit left out', label: 'note', weight: 'advice', facts }
  return [...listFindings(audit), ...(facts.length > 0 ? [notes] : [])]
}
