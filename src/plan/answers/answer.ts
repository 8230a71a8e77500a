/** What a person has settled about a step, as the plan holds it. */
export interface Answer {
  /** What was asked. A pinned probe has no question. */
  question?: string
  command: string
  /** The command must give one of these. Empty for an answer in words, which is no check. */
  outcomes: string[]
  words?: string
}

/** An answer without its empty parts, which is how it reads back from a plan. */
export function tidyAnswer({ question, command, outcomes, words }: Answer): Answer {
  return {
    ...(question?.trim() && { question }),
    command,
    outcomes: [...new Set(outcomes)],
    ...(words?.trim() && { words }),
  }
}
