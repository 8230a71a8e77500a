// The long parts of a run's page. They start folded, so the live page, which is drawn anew at each event, loads them on opening.

import { type Html, html } from './markup.js'

/** The place of a part. The page's script loads it again once `version` has changed. */
export function partPlaceholder(name: string, version: number): Html {
  return html`<div data-part="parts/${name}?${version}"><div id="part-${name}" data-keep><p class="quiet">Loading…</p></div></div>`
}
