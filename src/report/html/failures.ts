import { condenseFailures } from '../../grading/index.js'
import type { Failure } from '../../store/index.js'
import { clip, count } from '../../support/index.js'
import { ownerName } from '../model/wording.js'
import { block, disclosure, type HtmlContent, html } from './markup.js'

/** Beyond this many, failures are only named. */
const mostMessages = 50

/** The first failures, and the rest behind a fold. */
export function failureList(all: Failure[], unfolded = 5): HtmlContent {
  const items = condenseFailures(all).map(({ test, step, message }, place) => {
    const details = place < mostMessages && message.trim() && block(clip(message, 2000))
    return html`<li><b>${test || 'The checks'}</b> <span class="quiet">(${ownerName(step)})</span>${details}</li>`
  })
  const list = (some: HtmlContent[]) => some.length > 0 && html`<ul class="failures">${some}</ul>`
  const rest = items.slice(unfolded)
  return [list(items.slice(0, unfolded)), rest.length > 0 && disclosure(count(rest.length, 'more failure'), list(rest))]
}
