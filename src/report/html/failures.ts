import { condenseFailures } from '../../grading/index.js'
import type { Failure } from '../../store/index.js'
import { clip } from '../../support/index.js'
import { ownerName } from '../model/wording.js'
import { block, type HtmlContent, html } from './markup.js'

const mostFailures = 20

export function failureList(all: Failure[], most = mostFailures): HtmlContent {
  const failures = condenseFailures(all)
  const items = failures.slice(0, most).map(({ test, step, message }) => {
    const details = message.trim() && block(clip(message, 2000))
    return html`<li><b>${test || 'The checks'}</b> <span class="quiet">(${ownerName(step)})</span>${details}</li>`
  })
  const more = failures.length > most && html`<li class="quiet">and ${failures.length - most} more</li>`
  return items.length > 0 && html`<ul class="failures">${items}${more}</ul>`
}
