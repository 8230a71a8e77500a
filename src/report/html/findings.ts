import { readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Finding, Findings } from '../../store/index.js'
import { isWithin, realPath } from '../../support/index.js'
import { findingsHeadline, sortByWeight, weightStatuses } from '../model/findings.js'
import { block, facts, type Html, html, page } from './markup.js'

const largestPicture = 3_000_000
const signatures = { png: '89504e47', jpeg: 'ffd8ff' }

/** `folder` is where the pictures' paths start. */
export function findingsHtml(document: Findings, folder: string): string {
  const { title, summary, findings } = document
  const body = html`
    <header>
      <p class="eyebrow">tieoff findings</p>
      <h1>${title}</h1>
      <p class="headline">${findingsHeadline(document)}</p>
      ${summary.map((sentence) => html`<p class="lead">${sentence}</p>`)}
    </header>
    ${findingList(findings, folder)}`
  return page({ title, assets: [], body })
}

export function findingList(findings: Finding[], folder: string): Html {
  const items = sortByWeight(findings).map(
    ({ title, label, weight, where, facts: evidence, picture }) => html`
      <details class="finding ${weightStatuses[weight]}"${weight === 'defect' && html` open`}>
        <summary><span class="pill">${label}</span> <span class="what">${title}${where && html` <span class="where">${where}</span>`}</span></summary>
        ${evidence.length > 0 && facts(evidence.map(({ name, text, isCode }) => [name, isCode ? block(text) : text]))}
        ${picture && embedPicture(folder, picture, title)}
      </details>`,
  )
  return html`<div class="findings">${items}</div>`
}

/** A report gets passed on, so it takes in nothing but pictures, and none from outside its folder. */
function embedPicture(folder: string, picture: string, title: string): Html {
  const path = realPath(resolve(folder, picture))
  const stats = isWithin(path, realPath(folder)) ? statSync(path, { throwIfNoEntry: false }) : undefined
  const bytes = stats?.isFile() && stats.size <= largestPicture ? readFileSync(path) : undefined
  const type = Object.entries(signatures).find(([, start]) => bytes?.toString('hex', 0, 4).startsWith(start))?.[0]
  if (!bytes || !type) return html`<p class="quiet">The picture ${picture} could not be included.</p>`
  return html`<img src="data:image/${type};base64,${bytes.toString('base64')}" alt="The page when this was found: ${title}">`
}
