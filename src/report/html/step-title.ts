import { requestWithoutAnswers } from '../../plan/index.js'
import { clip, oneLine } from '../../support/index.js'

/** The first paragraph of a step's request, on one line. */
export function titleOf({ request }: { request: string }): string {
  return clip(oneLine(requestWithoutAnswers(request).trim().split('\n\n')[0] ?? ''), 160)
}
