// What the live page has and the saved report lacks.

import type { ReviewAction } from '../model/actions.js'
import type { StepReport } from '../model/report-model.js'
import { type Html, type HtmlContent, html } from './markup.js'

/** With this, a run's page has buttons in place of commands. Its fields are what only the server knows. */
export interface Controls {
  /** The live panel, under the header. */
  activity?: HtmlContent
  /** How a resume or a take that the page started is going. */
  jobs?: HtmlContent
  /** One card for each question of `tieoff ask` that is not about this run's steps. */
  questions?: { card: Html; isDecided: boolean }[]
  /** The link to a step's app while it runs, or how its start is going. Without one, the card offers to open it. */
  app?(step: StepReport): HtmlContent
  /** What a take would merge. Without it there is no Take button. */
  takeSeen?: string | undefined
}

type ActionFields = { action?: ReviewAction['action'] } & Record<string, string>

/** A form that the page's script posts. An `action` that is not among the fields comes from the button. */
export function actionForm(fields: ActionFields, body: HtmlContent): Html {
  const inputs = Object.entries(fields).map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`,
  )
  return html`<form data-action>${inputs}${body}</form>`
}

interface ButtonOptions {
  tone?: 'primary' | 'danger'
  /** Its shortcut. */
  key?: string
  /** A field's name and value, sent only by this button. */
  sends?: [string, string]
}

export function button(label: HtmlContent, { tone, key, sends }: ButtonOptions = {}): Html {
  const shortcut = key && html` data-key="${key}" aria-keyshortcuts="${key}"`
  const field = sends && html` name="${sends[0]}" value="${sends[1]}"`
  return html`<button class="button ${tone}"${shortcut}${field}>${label}</button>`
}

export function textBox(label: string, placeholder = ''): Html {
  return html`<label class="box"><span>${label}</span><textarea name="text" rows="2" placeholder="${placeholder}"></textarea></label>`
}

/** Where the server's answer to an action is shown. */
export const resultLine: Html = html`<p class="result" role="status"></p>`
