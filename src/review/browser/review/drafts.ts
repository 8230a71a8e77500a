// Text in a form goes to the server as it is typed. Until the server has it, the browser's own storage does.

import { actionForms, create, createButton, onEachRefresh, subjectOf } from './forms.js'
import { isCutOff } from './status.js'

const prefix = 'form:'
const drafts = new Map<string, string>()
/** The keys of drafts that the server lacks. */
const unsaved = new Set<string>()
const leftOver = create('section', 'unsent')
let edits = 0
let isSaving = false

const keyOf = (form: HTMLFormElement) => prefix + subjectOf(form)

/** A browser may refuse its storage. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage)
  } catch {}
}

function setDraft(key: string, text: string): void {
  edits++
  drafts.set(key, text)
  unsaved.add(key)
  withStorage((storage) => storage.setItem(key, text))
  showDrafts()
  void save()
}

/** Forgets a draft that has been sent, unless it was edited meanwhile. */
export function dropDraft(form: HTMLFormElement, sent: string | undefined): void {
  if (drafts.get(keyOf(form)) === sent) setDraft(keyOf(form), '')
}

async function save(): Promise<void> {
  if (isSaving) return
  isSaving = true
  for (const key of unsaved) {
    const text = drafts.get(key)
    const request = { method: 'PUT', headers: { 'content-type': 'application/json' }, body: JSON.stringify(text) }
    const response = await fetch(`notes/drafts/${encodeURIComponent(key)}`, request).catch(() => undefined)
    if (!response?.ok) break
    unsaved.delete(key)
    // Added anew, a key comes round again in this loop.
    if (drafts.get(key) !== text) unsaved.add(key)
    else withStorage((storage) => storage.removeItem(key))
  }
  isSaving = false
}

/** Takes in what an earlier page or another tab has stored. */
export async function loadDrafts(): Promise<void> {
  await save()
  const [editsBefore, unsavedBefore] = [edits, new Set(unsaved)]
  const stored: Record<string, string> | undefined = await fetch('notes')
    .then(async (response) => (await response.json()).drafts)
    .catch(() => undefined)
  if (!stored) return
  if (edits !== editsBefore) return loadDrafts()
  for (const key of new Set([...drafts.keys(), ...Object.keys(stored)]))
    if (key.startsWith(prefix) && !unsavedBefore.has(key)) drafts.set(key, stored[key] ?? '')
  showDrafts()
}

function showDrafts(): void {
  const homeless = new Map([...drafts].filter(([, text]) => text.trim()))
  for (const form of actionForms()) {
    const box = form.querySelector('textarea')
    if (!box) continue
    const text = drafts.get(keyOf(form)) ?? ''
    if (box.value !== text) box.value = text
    homeless.delete(keyOf(form))
  }
  showLeftOver([...homeless])
}

/** A card may go, say by a decision in another tab, while it has text in it. */
function showLeftOver(texts: [string, string][]): void {
  leftOver.hidden = texts.length === 0
  if (leftOver.dataset.texts === JSON.stringify(texts)) return
  leftOver.dataset.texts = JSON.stringify(texts)
  const items = texts.flatMap(([key, text]) => {
    const [, step] = JSON.parse(key.slice(prefix.length))
    const discard = createButton('Discard', () => setDraft(key, ''))
    return [create('h3', '', step ? `On step ${step}` : 'On a question'), create('pre', '', text), discard]
  })
  leftOver.replaceChildren(create('h2', '', 'Text that you did not send'), ...items)
}

export function keepDrafts(): void {
  leftOver.ariaLabel = 'Text that you did not send'
  document.querySelector('main')?.after(leftOver)
  // One port may serve another run later.
  const keys = actionForms().map(keyOf)
  const runOf = (key: string) => key.split(',')[0]
  withStorage((storage) => {
    for (const key of Object.keys(storage).filter((stored) => keys.some((own) => runOf(own) === runOf(stored)))) {
      drafts.set(key, storage.getItem(key) ?? '')
      unsaved.add(key)
    }
  })
  onEachRefresh(showDrafts)
  document.addEventListener('input', ({ target }) => {
    if (target instanceof HTMLTextAreaElement && target.form?.matches('[data-action]'))
      setDraft(keyOf(target.form), target.value)
  })
  addEventListener('beforeunload', (event) => {
    if (isCutOff() && [...unsaved].some((key) => drafts.get(key))) event.preventDefault()
  })
}
