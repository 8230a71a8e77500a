import { hasChanged } from './changed-work.js'
import { dropDraft } from './drafts.js'
import { type ActionFields, codeSpan, fieldsOf, focusScope, idOf, scopeOf, sendsText, withCode } from './forms.js'
import { refresh, withoutRefreshes } from './refresh.js'
import { showToast } from './status.js'

interface Answer {
  kind: 'done' | 'refused' | 'unknown'
  message: string
}

/** The latest answer on each card, by its id, with the work that it was about. */
const answers = new Map<string, Answer & { seen?: string }>()
const busy = new Set<string>()

/** The page shows how these are going. */
const jobActions = ['open-app', 'close-app', 'resume', 'take']

const noAnswer =
  'No answer came, so it is unknown whether this was done. The page will show that once the server answers.'

async function post(fields: ActionFields): Promise<Answer> {
  // Other scripts first store what the action needs, such as the comments that go with a rejection.
  const waits: Promise<unknown>[] = []
  const detail = { fields, waitFor: (wait: Promise<unknown>) => waits.push(wait) }
  document.dispatchEvent(new CustomEvent('tieoff:acting', { detail }))
  if ((await Promise.allSettled(waits)).some(({ status }) => status === 'rejected'))
    return { kind: 'refused', message: 'Nothing was sent, since your comments could not be saved first.' }
  try {
    const headers = { 'content-type': 'application/json' }
    const signal = AbortSignal.timeout(120_000)
    const response = await fetch('actions', { method: 'POST', headers, body: JSON.stringify(fields), signal })
    const { isDone, message } = await response.json()
    if (typeof message !== 'string') return { kind: 'unknown', message: noAnswer }
    return { kind: isDone === true ? 'done' : response.status < 500 ? 'refused' : 'unknown', message }
  } catch {
    return { kind: 'unknown', message: noAnswer }
  }
}

async function submit(form: HTMLFormElement, button: HTMLButtonElement | undefined): Promise<void> {
  const scope = scopeOf(form)
  const id = idOf(scope)
  if (hasChanged(scope)) return scope.querySelector<HTMLElement>('.changed button')?.focus()
  if (busy.has(id)) return
  const fields = fieldsOf(form, button)
  const { seen } = scope.dataset
  busy.add(id)
  scope.ariaBusy = 'true'
  try {
    const answer = await withoutRefreshes(post(fields))
    const isDone = answer.kind === 'done'
    if (isDone && sendsText(fields)) dropDraft(form, fields.text)
    // “The app is starting” would still stand there once it runs.
    const isShownByPage = isDone && jobActions.includes(fields.action ?? '')
    answers.set(id, { ...answer, seen, ...(isShownByPage && { message: '' }) })
    showAnswers()
    document.dispatchEvent(new CustomEvent('tieoff:acted', { detail: { fields, isDone } }))
    await refresh()
    if (!isShownByPage && !resultLineOf(id)?.checkVisibility()) showToast(answer.message, isDone ? 'verified' : 'error')
    if (isDone) restFocus(document.getElementById(id))
  } finally {
    busy.delete(id)
    scope.ariaBusy = null
  }
}

const resultLineOf = (id: string) => [...(document.getElementById(id)?.querySelectorAll('p.result') ?? [])].at(-1)

function showAnswers(): void {
  for (const [id, { kind, message, seen }] of answers) {
    const line = resultLineOf(id)
    // "Approved" must not stand under other work.
    const isOutdated = kind === 'done' && document.getElementById(id)?.dataset.seen !== seen
    if (isOutdated) answers.delete(id)
    if (!line) continue
    line.className = `result ${kind}`
    const text = isOutdated ? '' : message
    if (line.textContent !== text.replaceAll(codeSpan, '$1')) line.replaceChildren(...withCode(text))
  }
}

/** The focus stays on the card, and never passes to the next: it takes a `j` to get there. */
function restFocus(scope: HTMLElement | null): void {
  const { activeElement } = document
  if (scope && (activeElement === document.body || scope.contains(activeElement))) focusScope(scope)
}

export function listenForActions(): void {
  document.addEventListener('tieoff:refreshed', showAnswers)
  document.addEventListener('tieoff:shown', ({ target }) => {
    const id = idOf(target as Element)
    if (answers.delete(id)) resultLineOf(id)?.replaceChildren()
  })
  document.addEventListener('submit', (event) => {
    const { target, submitter } = event
    if (!(target instanceof HTMLFormElement && target.matches('[data-action]'))) return
    event.preventDefault()
    void submit(target, submitter instanceof HTMLButtonElement ? submitter : undefined)
  })
}
