/** The user gave something that cannot be used. The message says what, where, and what to do. */
export class InputError extends Error {
  /** More fields for `--json`. */
  details: object = {}
}

/** The input is fine, but something that tieoff depends on did not work. Never a verdict on anyone's code. */
export class CannotRunError extends Error {}

/** The user asked tieoff to stop. */
export class Interrupted extends Error {}

/** Whether an error is an interruption or a problem with the machine, and not a bug in tieoff. */
export function isOperationalError(error: unknown): boolean {
  return error instanceof Interrupted || error instanceof CannotRunError || /^E[A-Z\d]+$/.test(codeOf(error) ?? '')
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** The system's name for an error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined
}

/** The result of `action`, or undefined if it throws. Only for a failure that means no more than "there is none". */
export function tryOrUndefined<T>(action: () => T): T | undefined {
  try {
    return action()
  } catch {
    return undefined
  }
}
