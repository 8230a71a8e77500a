import { codeSpan } from '../../support/index.js'
import type { Check } from '../chain.js'

/** A check as an item of a plan's cell. */
export function writeCheck(check: Check): string {
  if (check.kind === 'person') return check.task
  if (check.kind === 'qa') return `qa: ${check.task}`
  if (check.kind === 'baseline') return `baseline: ${check.name}`
  const label = check.drafted ? 'drafted: ' : check.keeps ? 'keeps: ' : ''
  if (check.kind === 'command') {
    return label + codeSpan(check.command) + (check.prints === undefined ? '' : ` → ${codeSpan(check.prints)}`)
  }
  const path = check.only === undefined ? check.path : `${check.path}::${check.only}`
  return label + (/^[\w./:-]+$/.test(path) ? path : `[tests](<${path}>)`)
}
