import type { faultKinds } from '../replay/format.js'

export type FaultKind = (typeof faultKinds)[number]
export const severities = ['high', 'medium', 'low'] as const
export type QaSeverity = (typeof severities)[number]

/** Something wrong that shows without knowing what the app is for. */
export interface PageFault {
  kind: FaultKind
  /** Tells it from others of its kind, on any visit. */
  key: string
  title: string
  actual: string
  /** Why it may be no bug. With a doubt it is only ever advice. */
  doubt?: string
  /** For a leaked value (the kind `junk`): its line, and the similar lines in which the word is meant. */
  line?: string
  except?: string[]
}

export const severityOf: Record<FaultKind, QaSeverity> = {
  crash: 'high',
  'server-error': 'high',
  error: 'high',
  blank: 'high',
  'dead-link': 'medium',
  'dead-asset': 'medium',
  junk: 'medium',
  overflow: 'low',
  axe: 'low',
}
