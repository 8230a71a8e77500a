import { z } from 'zod'
import { normaliseTyped } from '../../markdown/typed-text.js'
import type { CheckKind } from '../check-kind.js'

const schema = z.object({ kind: z.literal('behaviour'), keeps: z.literal(true) })

/** For a refactor or an upgrade: every probe gives after the step what it gave before. */
export const behaviourKind: CheckKind<z.infer<typeof schema>> = {
  schema,
  read({ bareText, masked, keeps }) {
    const word = masked.code(bareText) ?? normaliseTyped(bareText)
    return keeps && /^behaviou?r$/i.test(word.trim()) ? [{ kind: 'behaviour', keeps: true }] : undefined
  },
  write: () => 'keeps: behaviour',

  judgedBy: 'runner',
  isRerunToVerify: false,
  // The probes are no part of the plan.
  isCacheable: false,
  findExportProblem: () =>
    '`keeps: behaviour` needs the probes of `tieoff ask`, which a task does not carry. Pin the results that matter with `tieoff pin`, or record a baseline.',
}

export function keepsBehaviour({ checks = [] }: { checks?: { kind: string }[] }): boolean {
  return checks.some(({ kind }) => kind === 'behaviour')
}
