import type { Check } from '../chain/chain.js'
import type { Grader } from './assignment.js'
import { commandJudge } from './command-check.js'
import type { CheckOutcome, Judge } from './judge.js'
import type { Stage } from './stage.js'

/** Test files have no judge, as one runner process serves them all, and a person is waited for instead. */
const judges: { [Kind in Check['kind']]?: Judge<Extract<Check, { kind: Kind }>> } = { command: commandJudge }

export function judgeOf(check: Check): Judge | undefined {
  return judges[check.kind]
}

export function canJudge(check: Check): boolean {
  return check.kind === 'tests' || check.kind === 'person' || judgeOf(check) !== undefined
}

export interface Judged extends CheckOutcome {
  check: Check
  /** Its position among its step's checks. */
  index: number
  name: string
}

/** Runs one step's checks in order, on a tree that no other step's checks have written to. */
export async function runChecks(grader: Grader, stage: Stage, checks: Check[]): Promise<Judged[]> {
  if (!checks.some(judgeOf)) return []
  return stage.enter(async (site) => {
    const judged: Judged[] = []
    for (const [index, check] of checks.entries()) {
      const judge = judgeOf(check)
      if (!judge) continue
      const name = judge.name(check)
      grader.host.doing(name)
      const { failure, rewards } = await judge.run(check, site, stage, grader)
      const short = Object.entries(rewards ?? {}).find(([, reward]) => reward < 1)
      judged.push({ check, index, name, rewards, failure: failure ?? (short && `${short[0]} is ${short[1]}, not 1`) })
    }
    return judged
  })
}
