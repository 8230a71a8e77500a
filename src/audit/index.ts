export { auditTests, type CheckoutAuditOptions } from './checkout.js'
export type { Audit } from './results/audit-result.js'
export { auditFindings } from './results/findings.js'
export { auditStep } from './step-advice.js'
