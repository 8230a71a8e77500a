import { resolve } from 'node:path'
import { sum } from 'd3-array'
import { quote } from 'shell-quote'
import { attemptOutcome, type StepRow } from '../../measures/index.js'
import { attemptFolder } from '../../store/index.js'
import { clip } from '../../support/index.js'
import { dataBlock, type Html, html } from '../html/markup.js'
import { attemptOutcomeNames as outcomes } from '../model/wording.js'
import { dollars, groupLabel, seconds } from './format.js'
import { couldNotRun, ranked } from './ranking.js'
import type { BenchReport, StepNote } from './read.js'

/** Bytes of claims, requests and failures that the page may hold. */
const maxTextBytes = 10_000_000

/** Keeps each text once, and gives its position. Once `maxTextBytes` is reached, a new text is left out. */
class TextTable {
  readonly positions = new Map([
    ['', 0],
    ['(left out for size)', 1],
  ])
  #bytes = 0

  add(text = ''): number {
    const known = this.positions.get(text)
    if (known !== undefined || this.#bytes > maxTextBytes) return known ?? 1
    this.#bytes += Buffer.byteLength(JSON.stringify(text).replaceAll('<', '\\u003c'))
    return this.positions.set(text, this.positions.size).size - 1
  }
}

/** Every attempt as data, which assets/report/bench.js draws a page at a time. */
export function attemptBrowser({ folder, results, attempts, notes }: BenchReport): Html {
  const groups = [...ranked(results.groups), ...results.groups.filter(couldNotRun)].map(groupLabel)
  const texts = new TextTable()
  const steps = sum(attempts, ({ rows }) => rows.length)
  const longest = Math.max(Math.floor(maxTextBytes / 2 / steps), 60)
  const data = attempts.map((attempt) => {
    const own = notes.get(attempt.attemptId)
    const path = resolve(attemptFolder(folder, attempt.attemptId))
    return {
      group: groupLabel(attempt),
      chain: attempt.chain,
      number: attempt.attempt,
      outcome: attemptOutcome(attempt),
      error: texts.add(clip(own?.error ?? '', 1000)),
      command: own?.steps.length ? `tieoff report ${quote([path])} --open` : '',
      steps: attempt.rows.map((row, index) => stepData(row, own?.steps[index], texts, longest)),
    }
  })
  const choice = (name: string, label: string, options: [value: string, text: string][]) =>
    html`<label>${label} <select name="${name}"><option value="">All</option>${options.map(([value, text]) => html`<option value="${value}">${text}</option>`)}</select></label>`
  const asOptions = (names: string[]) => names.map((name): [string, string] => [name, name])
  const chains = [...new Set(attempts.map(({ chain }) => chain))]
  return html`<div class="card" id="browser">
    <div class="filters">
      ${choice('group', 'Agent, arm', asOptions(groups))}
      ${choice('chain', 'Chain', asOptions(chains))}
      ${choice('outcome', 'Outcome', Object.entries(outcomes))}
    </div>
    <ol class="attempts"></ol>
    <p class="more"><span role="status"></span> <button type="button" hidden>Show more</button></p>
    <noscript><p class="more">Listing the attempts needs JavaScript.</p></noscript>
  </div>${dataBlock('attempt-data', { outcomes, attempts: data, texts: [...texts.positions.keys()] })}`
}

/** A list, since the names of the fields would outweigh their values. */
function stepData(row: StepRow, note: StepNote | undefined, texts: TextTable, longest: number) {
  const spent = [row.seconds !== null && seconds(row.seconds), row.cost !== null && dollars(row.cost)]
  return [
    row.step,
    row.status,
    row.rounds,
    Number(row.status === 'failed' && row.claimedDone === true),
    spent.filter(Boolean).join(', '),
    texts.add(note?.request),
    texts.add(clip(note?.claim ?? '', longest)),
    note?.failures ?? 0,
    texts.add(clip(note?.message ?? '', longest)),
    ...(note?.tests ?? []).map((test) => texts.add(test)),
  ]
}
