import { withheldCredentials } from '../../sandbox/index.js'
import { InputError } from '../../support/index.js'
import { environmentsOf, type HarborTask, harborConfigPath } from './task.js'

type Variables = Record<string, string>

/** `${NAME}` or `${NAME:-fallback}`, as the whole of a value. */
const template = /^\$\{([^}:]+)(?::-(.*))?\}$/

/** A task may be a stranger's, so it gets none of the credentials that an agent is kept from. */
const isWithheld = (name: string) => withheldCredentials([]).some(({ variables }) => variables?.test(name))

/** Each of a task's `env` tables that will be used. `isSolved` tells whether its solutions will run. */
export function variableTablesOf(task: HarborTask, { isSolved }: { isSolved: boolean }): Variables[] {
  const verifiers = task.steps.map(({ verifier }) => verifier)
  return [...environmentsOf(task), ...verifiers, ...(isSolved ? [task.config.solution] : [])].map(({ env }) => env)
}

/** The names of this machine's variables that `fillVariables` would read. */
export function hostVariableNames(variables: Variables): string[] {
  return Object.values(variables)
    .flatMap((written) => template.exec(written)?.[1] ?? [])
    .filter((name) => !isWithheld(name))
}

/** Fills the templates in from this machine's variables. */
export function fillVariables({ root }: HarborTask, variables: Variables): Variables {
  const fill = (written: string) => {
    const [, name, fallback] = template.exec(written) ?? []
    if (name === undefined) return written
    const value = Object.hasOwn(process.env, name) && !isWithheld(name) ? process.env[name] : fallback
    if (value !== undefined) return value
    throw new InputError(
      isWithheld(name)
        ? `${harborConfigPath(root)} asks for ${name}, a credential that tieoff keeps from tasks. If you trust this one, have it name another variable, and set that.`
        : `${harborConfigPath(root)} needs the variable ${name}. Set it.`,
    )
  }
  return Object.fromEntries(Object.entries(variables).map(([key, written]) => [key, fill(written)]))
}
