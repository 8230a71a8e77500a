import { listClaudePayers, listCodexPayers, listGeminiPayers, type PayerVariables } from './payers.js'

/** Each lists the ways to pay that are set up, in the order in which that agent takes them. */
const agents = new Map([
  ['claude', { title: 'Claude Code', listPayers: listClaudePayers }],
  ['codex', { title: 'Codex', listPayers: listCodexPayers }],
  ['gemini', { title: 'Gemini CLI', listPayers: listGeminiPayers }],
])

interface BillingOptions {
  /** The checkout, whose settings for the agent count too. */
  root?: string
  /** Added to this process's variables. */
  env?: PayerVariables
  /** Left out where a budget does not apply. */
  hasBudget?: boolean
}

/** One line on whether an agent will bill a key or a subscription, for the agents whose rules are known. */
export function describeBilling(name: string, { root, env, hasBudget }: BillingOptions = {}): string | undefined {
  const agent = agents.get(name.toLowerCase())
  if (!agent) return undefined
  const payers = agent.listPayers({ ...process.env, ...env }, root).flatMap((payer) => payer || [])
  const [first] = payers
  if (!first) return `Billing: tieoff can't tell whether ${agent.title} will use a key or a subscription.`
  if (!first.isMetered) return `Billing: ${agent.title} will use ${first.name}.`
  const ahead = payers.slice(
    0,
    Math.max(
      0,
      payers.findIndex(({ isMetered }) => !isMetered),
    ),
  )
  const undo = ahead.flatMap((payer) => payer.undo ?? []).join(' and ')
  return [
    `Billing: ${agent.title} will use ${first.name}, which is billed by the token.`,
    ...(undo ? [`To use your subscription instead, ${undo}.`] : []),
    ...(hasBudget === false ? ['No budget is set: give one with --budget.'] : []),
  ].join(' ')
}
