import type { Adviser } from '../engine/index.js'
import type { Finding } from '../store/index.js'
import { auditTrees } from './audit.js'
import { listFindings } from './results/findings.js'

const stepBudgetMs = 3 * 60_000

export const auditStep: Adviser = async (grader, base, tree) => {
  const { store } = grader.runtime
  const audit = await auditTrees(grader, await store.files(base), await store.files(tree), { timeoutMs: stepBudgetMs })
  // A step is judged by sealed checks that the audit does not run, so a line without a test of the agent's is no news.
  const findings = listFindings(audit.tests.length > 0 ? audit : { ...audit, unprotected: [] })
  const facts = audit.notes.map((text) => ({ name: 'Note', text }))
  const remark: Finding = { source: 'audit', title: 'What the audit left out', label: 'note', weight: 'advice', facts }
  return facts.length > 0 && audit.tests.length > 0 ? [...findings, remark] : findings
}
