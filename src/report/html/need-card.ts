import type { SuggestedCommand } from '../model/commands.js'
import type { PersonNeed, Risk, Settlement } from '../model/needs.js'
import { resultLine } from './controls.js'
import { type Html, type HtmlContent, html } from './markup.js'

const riskLabels: Record<Risk, [label: string, tone: 'failed' | 'waiting' | 'no-regressions']> = {
  'tests-removed': ['Tests removed', 'failed'],
  'broken-behaviour': ['Now fails', 'failed'],
  conflict: ['Conflict', 'waiting'],
  scripts: ['Setup changed', 'waiting'],
  'tests-changed': ['Tests changed', 'waiting'],
  'surprising-behaviour': ['Behaviour changed', 'waiting'],
  failed: ['Failed', 'failed'],
  'person-check': ['Your check', 'no-regressions'],
  question: ['Question', 'no-regressions'],
  'changed-behaviour': ['Behaviour changed', 'waiting'],
  'open-question': ['Open question', 'no-regressions'],
}

interface CardParts {
  id: string
  seen: string
  /** In place of the risk's name. */
  label?: string | false
  title: HtmlContent
  aside?: HtmlContent
  evidence: HtmlContent
  /** Forms or commands. A settled card shows what was decided in their place. */
  choices: HtmlContent
}

export function needCard({ step, risk, settled }: PersonNeed, parts: CardParts): Html {
  const [label, tone] = riskLabels[risk]
  return html`<article class="need ${settled ? 'pending decided' : tone}" id="need-${parts.id}" data-step="${step.id}" data-seen="${parts.seen}" tabindex="-1">
    <header><span class="pill">${parts.label || label}</span> <h3><a href="#step-${step.index}">Step ${step.id}</a> ${parts.title}</h3> ${parts.aside && html`<span class="quiet">${parts.aside}</span>`}</header>
    <div class="evidence">${parts.evidence}</div>
    <footer>${settled ? settlementView(settled) : parts.choices}${resultLine}</footer>
  </article>`
}

export function settlementView({ label, words, next }: Settlement): Html {
  return html`<p class="settled"><b>${label}${words ? ':' : '.'}</b> ${words && html`<q class="quote">${words.trim()}</q>`} <span class="quiet">${next}</span></p>`
}

export function commandList(commands: SuggestedCommand[]): HtmlContent {
  const items = commands.map(({ command, note }) => html`<dt>${note}</dt><dd><code>${command}</code></dd>`)
  return items.length > 0 && html`<dl class="commands">${items}</dl>`
}

export function quoteView(label: string, text: HtmlContent): Html {
  return html`<div class="said"><b>${label}</b> <p class="quote">${text}</p></div>`
}
