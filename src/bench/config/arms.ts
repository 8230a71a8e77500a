import { didYouMean, nearestName } from '../../plan/index.js'
import type { Policy } from '../../store/index.js'
import { hashOf, InputError } from '../../support/index.js'
import type { ArmDesign } from './design.js'

export interface Arm {
  name: string
  policy: Policy
  attempts: number
}

const alone: Policy = { feedback: 'none', repairs: 0, afterFailure: 'carry-on', startFrom: 'own', conversation: 'new' }

const policies = new Map<string, Policy>([
  ['alone', alone],
  ['signal', { ...alone, feedback: 'signal', repairs: 1 }],
  ['named', { ...alone, feedback: 'named', repairs: 1 }],
  ['gated', { ...alone, feedback: 'named', repairs: 1, afterFailure: 'gate' }],
  ['reference', { ...alone, startFrom: 'reference' }],
  ['continuous', { ...alone, conversation: 'continuous' }],
])

export function resolveArm({ arm, name, instruction, attempts }: ArmDesign, defaultAttempts: number): Arm {
  const policy = parsePolicy(arm)
  if (instruction !== undefined && name === undefined)
    throw new InputError(`An arm that adds an instruction to ${arm} needs a name of its own. Give it a "name".`)
  if (name !== undefined && (name !== arm || instruction !== undefined) && policies.has(name.replace(/:\d+$/, '')))
    throw new InputError(`"${name}" is the name of a built-in arm. Give your own arm another.`)
  return { name: name ?? arm, policy: { ...policy, instruction }, attempts: attempts ?? defaultAttempts }
}

function parsePolicy(typed: string): Policy {
  const [, kind = typed, rounds] = /^(.*):(\d{1,4})$/.exec(typed) ?? []
  const policy = policies.get(kind)
  if (!policy) {
    const advice = `Choose from ${[...policies.keys()].join(', ')}; signal:3 gives three repairs.`
    throw new InputError(`There is no arm "${typed}".${didYouMean(nearestName(kind, policies.keys()))} ${advice}`)
  }
  if (rounds === undefined) return policy
  if (policy.feedback === 'none')
    throw new InputError(
      `The arm ${kind} is never told a result, so it has no repairs. Write ${kind}, or signal:${rounds}.`,
    )
  return { ...policy, repairs: Number(rounds) }
}

/** Equal for arms that do exactly the same until a step fails. */
export function sharedHistoryKey({ startFrom, conversation, instruction }: Policy): string {
  return hashOf([startFrom, conversation, instruction])
}

/** Whether arms that get feedback could fork from this one at its first failure. */
export function canFork({ startFrom, conversation }: Policy): boolean {
  return startFrom === 'own' && conversation === 'new'
}
