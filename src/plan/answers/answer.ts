/** What a person has settled about a step, as the plan holds it. */
export interface Answer {
  /** What was asked. A pinned probe has no question. */
  question?: string
  command: string
  /** The command must give one of these. Empty for an answer in words, which is no check. */
  outcomes: string[]
  words?: string
}

/** A step's request as its author wrote it. `Step.request` ends with the answers. */
export function requestWithoutAnswers(request: string): string {
  return request
}
