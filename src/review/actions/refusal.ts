import { InputError, isOperationalError } from '../../support/index.js'

/** Whether an error is one to tell the person, and not a bug. */
export function isRefusal(error: unknown): boolean {
  return error instanceof InputError || isOperationalError(error)
}

/** For a part of the page that has nothing to show while, say, the plan is being edited. */
export function unlessRefused<T>(otherwise: T): (error: unknown) => T {
  return (error) => {
    if (isRefusal(error)) return otherwise
    throw error
  }
}
