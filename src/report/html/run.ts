import { basename } from 'node:path'
import { formatDuration } from '../../support/duration.js'
import { clip, count, oneLine } from '../../support/text.js'
import { weightTally } from '../findings.js'
import type { Evidence } from '../story/evidence.js'
import { findingsOf, type StepStory, type Story } from '../story/story.js'
import { costOf, headlineOf, outcomeOf, ratesOf, sealMeanings, sourceNames } from '../story/words.js'
import { plainStyle, someOf } from '../style.js'
import { cautions, nextCommands } from '../summary-text.js'
import { chain, strip } from './chain.js'
import { findingList } from './findings.js'
import { gridSection } from './grid.js'
import { block, type Content, type Html, html, prose, section, tile } from './markup.js'
import { page } from './page.js'
import { failureList } from './step.js'

const mostStopped = 5

export function runHtml(story: Story, evidence: Evidence[]): string {
  const { summary } = story
  const body = html`
    ${heading(story)}
    ${tiles(story)}
    ${!story.within && needs(story)}
    ${section('chain', 'The chain', 'Open a step for its rounds, with their feedback, diffs and transcripts.', chain(story, evidence))}
    ${gridSection(story)}
    ${findings(story)}
    <div class="halves">${sources(story)}${!story.within && nextSection(story)}</div>`
  return page({
    title: `${oneLine(summary.title)}: ${outcomeOf(summary).name.toLowerCase()}`,
    assets: ['run.css'],
    body,
  })
}

function heading(story: Story): Html {
  const { summary, at } = story
  const { name, status } = outcomeOf(summary)
  const time = `${at.slice(0, 16).replace('T', ' ')} UTC`
  return html`<header>
    <p class="eyebrow">tieoff ${story.within ? `attempt ${basename(story.folder)}` : `run ${summary.run}`} · ${clip(summary.agent, 80)} · ${time}</p>
    <div class="title"><h1>${prose(summary.title)}</h1><span class="pill ${status}">${name}</span></div>
    <p class="headline">${headlineOf(story)}</p>
    ${strip(story)}
    ${summary.running && html`<p class="notice pending">This run is still going. The page shows it as it stood at ${time}.</p>`}
    ${summary.error && html`<p class="notice error">${prose(summary.error)}</p>`}
  </header>`
}

function tiles({ summary, figures, turns }: Story): Html {
  const { falseDones, claimedDone, defects, activeMs } = figures
  const rounds = turns.flatMap(({ round }) => round ?? [])
  const agentMs = rounds.reduce((sum, { workedMs }) => sum + workedMs, 0)
  const seal = summary.isolation
  return html`<dl class="tiles">
    ${tile('False “done”s', falseDones, `of ${count(claimedDone, 'claim')} to be done`, falseDones > 0 && 'failed')}
    ${tile('Defects caught', defects, ratesOf(figures))}
    ${tile('Time', formatDuration(activeMs), `${formatDuration(agentMs)} of it the agent’s`)}
    ${tile('Cost', costOf(summary), `for ${count(rounds.length, 'round')}`)}
    ${tile('Seal', seal, sealMeanings[seal], seal !== 'enforced' && 'waiting')}
  </dl>`
}

/** What stands in the way, before anything that went well. */
function needs({ steps }: Story): Content {
  const stopped = steps.filter(({ status }) => status === 'failed' || status === 'waiting')
  const cards = stopped.slice(0, mostStopped).map((step) => {
    const blocked = steps.flatMap(({ id, blockedBy }) => (blockedBy === step.id ? id : []))
    const verb = step.status === 'failed' ? 'failed' : 'waits for you'
    return html`<div class="need ${step.status}">
      <p><a href="#step-${step.index}">Step ${step.id} ${verb}</a>${blocked.length > 0 && `, and blocks ${blocked.length === 1 ? 'step' : 'steps'} ${someOf(blocked, 4)}`}</p>
      ${needOf(step)}
    </div>`
  })
  const notes = cautions(steps).map((line) => html`<li>${prose(line)}</li>`)
  const more =
    stopped.length > mostStopped &&
    html`<p class="quiet">and ${stopped.length - mostStopped} more, in the chain below</p>`
  if (cards.length + notes.length === 0) return false
  const body = html`<div class="needs">${cards}${more}${notes.length > 0 && html`<ul class="cautions">${notes}</ul>`}</div>`
  return section('needs', cards.length > 0 ? 'What needs you' : 'Worth knowing', false, body)
}

function needOf({ status, failures, needsApproval, tasks }: StepStory): Content {
  if (status === 'failed') return failureList(failures, 1)
  const edits = needsApproval ? [`It passes only with the agent’s edits to ${someOf(needsApproval.paths, 3)}.`] : []
  return [...edits, ...tasks].map((task) => html`<p>${prose(task)}</p>`)
}

function findings(story: Story): Content {
  const all = findingsOf(story)
  return (
    all.length > 0 &&
    section('findings', 'Browser QA and the test audit', `${weightTally(all)}.`, findingList(all, story.folder))
  )
}

function sources({ figures }: Story): Content {
  const rows = figures.sources.map(
    ({ source, checks, defects }) =>
      html`<tr><th scope="row">${sourceNames[source]}</th><td>${source === 'unknown' ? '' : checks}</td><td>${defects}</td></tr>`,
  )
  const table = html`<div class="card"><table class="figures">
    <thead><tr><th scope="col">Source</th><th scope="col">Checks</th><th scope="col">Defects caught</th></tr></thead>
    <tbody>${rows}</tbody>
  </table></div>`
  return rows.length > 0 && section('sources', 'Where the checks came from', false, table)
}

function nextSection({ summary }: Story): Content {
  const lines = nextCommands(summary, plainStyle)
  return (
    lines.length > 0 &&
    section('next', 'What to do next', false, html`<div class="card next">${block(lines.join('\n'))}</div>`)
  )
}
