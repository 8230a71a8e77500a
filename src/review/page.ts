import { basename } from 'node:path'
import {
  type Html,
  type HtmlContent,
  html,
  prose,
  questionsSection,
  readEvidence,
  runBody,
  runPage,
} from '../report/index.js'
import { listRuns } from '../run/index.js'
import { messageOf, oneLine, tryOrUndefined } from '../support/index.js'
import { isRefusal, maskStates } from './actions/index.js'
import type { ReviewContext } from './context.js'

/** The whole page around a `body` of `renderBody`. */
export function renderPage(review: ReviewContext, body: Html): string {
  const title = tryOrUndefined(() => review.model().summary.title) ?? basename(review.root)
  return runPage(`Review: ${oneLine(title)}`, body, true)
}

/** The inside of `<main>`. A run that cannot be read gives a message, which the page replaces once it can. */
export async function renderBody(review: ReviewContext, isBrief: boolean): Promise<Html> {
  const notice = newerRunNotice(review)
  try {
    if (!review.folder) return await questionsBody(review, notice)
    const model = review.model()
    const states = maskStates(await review.actions.read(review.planVersion(), isBrief), model.mask)
    return runBody(model, readEvidence(model), { notice, states })
  } catch (error) {
    if (!isRefusal(error)) throw error
    return html`${plainHeading(review, 'Nothing to review')}${notice}<p class="notice pending">${prose(messageOf(error))}</p>`
  }
}

async function questionsBody(review: ReviewContext, notice: HtmlContent): Promise<Html> {
  const { questions } = await review.actions.read(review.planVersion())
  const done = html`<p class="lead">No question is open, and your answers are in the plan. Start the night with <code>tieoff run</code>.</p>`
  return html`${plainHeading(review, 'Before the run')}${notice}${questionsSection(questions) || (!notice && done)}`
}

function plainHeading({ root, folder }: ReviewContext, title: string): Html {
  const subject = folder ? `run ${basename(folder)}` : basename(root)
  return html`<header><p class="eyebrow">tieoff · ${subject}</p><div class="title"><h1>${title}</h1></div></header>`
}

function newerRunNotice({ project, folder }: ReviewContext): HtmlContent {
  const latest = listRuns(project, { withUnbegun: true }).at(-1)
  if (!latest || (folder && latest <= folder)) return false
  const which = folder
    ? `There is a newer run, ${basename(latest)}. This page stays with ${basename(folder)}.`
    : 'A run has begun.'
  return html`<p class="notice waiting" id="newer-run">${which} To see the latest, run <code>tieoff review</code>.</p>`
}
