// What the live page has and the saved report lacks.

import type { ActionStates } from '../model/action-states.js'
import type { ReviewAction } from '../model/actions.js'
import { type Html, type HtmlContent, html } from './markup.js'

/** With this, a run's page has buttons in place of commands. It holds what only the server knows. */
export interface Controls {
  states: ActionStates
  /** Shown under the header. */
  notice?: HtmlContent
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

export function textBox(label: string, placeholder = label): Html {
  return html`<label class="box"><span class="unseen">${label}</span><textarea name="text" rows="1" placeholder="${placeholder}"></textarea></label>`
}

/** Where the server's answer to an action is shown. */
export const resultLine: Html = html`<p class="result" role="status"></p>`
