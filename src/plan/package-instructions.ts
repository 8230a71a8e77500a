import { codeSpan } from '../support/index.js'

/** The instructions of a plan for one package of a monorepo. */
export function packageInstructions(dir: string): string {
  return `Work in ${codeSpan(dir)}, one package of this repository. You start at the top of the repository, so go there to run its commands, and look there first for a path that a request names. Change files outside it only where a request needs that.`
}

/** The package that `init` wrote a plan or its instructions for, or `''` for the whole repository. */
export function packageOfPlan(text: string): string {
  return /Work in `([^`]+)`, one package of this repository/.exec(text)?.[1] ?? ''
}
