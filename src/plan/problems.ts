export interface PlanProblem {
  severity: 'error' | 'warning'
  line: number
  /** The cause and the fix, without the file or the line. */
  message: string
}

/** Takes the problems of one line. */
export interface LineReporter {
  error(message: string): void
  warn(message: string): void
}

/** Collects problems, so that a plan's author sees them all at once. */
export class PlanProblems {
  readonly #found = new Map<string, PlanProblem>()

  at(line: number): LineReporter {
    const add = (severity: PlanProblem['severity']) => (message: string) => {
      this.#found.set(`${line} ${message}`, { severity, line, message })
    }
    return { error: add('error'), warn: add('warning') }
  }

  inLineOrder(): PlanProblem[] {
    return [...this.#found.values()].sort((a, b) => a.line - b.line)
  }
}
