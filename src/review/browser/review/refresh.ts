import { Idiomorph } from 'idiomorph'
import { nameForms } from './forms.js'
import { setCutOff } from './status.js'

let shown: string | undefined
let running: Promise<unknown> = Promise.resolve()
let queued: Promise<void> | undefined

/** Brings the page up to date. Requests go one at a time, so an old answer never follows a new one. */
export function refresh(): Promise<void> {
  queued ??= running.then(async () => {
    queued = undefined
    const source = await fetchBody()
    if (source === undefined || source === shown) return
    shown = source
    morph(document.querySelector('main'), source, 'innerHTML')
    document.dispatchEvent(new Event('tieoff:refreshed'))
  })
  running = queued.catch(reportError)
  return queued
}

/** A decision holds the run's lock for a moment, in which the run would be drawn as going. */
export function withoutRefreshes<Result>(work: Promise<Result>): Promise<Result> {
  running = Promise.allSettled([running, work])
  return work
}

async function fetchBody(): Promise<string | undefined> {
  try {
    const response = await fetch('body', { signal: AbortSignal.timeout(60_000) })
    const text = await response.text()
    setCutOff(!response.ok, response.status >= 500 ? text : undefined)
    return response.ok ? text : undefined
  } catch {
    setCutOff(true)
    return undefined
  }
}

export function showActivity(source: string): void {
  morph(document.getElementById('activity'), source, 'outerHTML')
}

function morph(target: Element | null, source: string, morphStyle: 'innerHTML' | 'outerHTML'): void {
  if (!target) return
  const template = document.createElement('template')
  template.innerHTML = source
  const { content } = template
  nameForms(content)
  // What was drawn for other work must not stand beside the buttons of this work.
  for (const kept of target.querySelectorAll<HTMLElement>('[data-keep]')) {
    const fresh = content.getElementById(kept.id)
    if (fresh?.dataset.change !== kept.dataset.change || fresh?.dataset.seen !== kept.dataset.seen) kept.remove()
  }
  const focused = document.activeElement
  Idiomorph.morph(target, content, {
    morphStyle,
    callbacks: {
      beforeNodeMorphed: (old, fresh) => !isLeftAlone(old, fresh),
      beforeNodeRemoved: (old) => !(old instanceof Element && old.hasAttribute('data-added')),
      beforeAttributeUpdated: (name) => name !== 'open' && name !== 'checked',
    },
  })
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true })
}

function isLeftAlone(old: Node, fresh: Node): boolean {
  if (!(old instanceof Element && fresh instanceof Element)) return false
  // Most rows of a long run are as they were, and the browser finds that out far sooner than a morph does.
  if (old.matches('.chain > li') && old.isEqualNode(fresh)) return true
  return old.matches('[data-keep], textarea[id]') || (old.matches('.result') && fresh.matches('.result:empty'))
}
