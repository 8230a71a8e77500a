export { auditStep } from './audit.js'
export { auditTests, type CheckoutAuditOptions } from './checkout.js'
export type { Audit } from './results/audit-result.js'
export { auditFindings } from './results/findings.js'
