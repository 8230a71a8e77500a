// What the page says about itself: its title, its clocks, and messages that belong to no card.

import { create, onEachRefresh, withCode } from './forms.js'
import { createResultNotice } from './job-results.js'

const banner = create('p', 'notice error')
const toast = create('p', 'notice')
let toastTimer: ReturnType<typeof setTimeout> | undefined

const serverGone =
  'The review server is not answering, so this page may be out of date. The run is unaffected. “tieoff review” opens a new page with your comments and drafts. What you type from now on stays only in this tab.'

export const isCutOff = () => banner.textContent !== ''

export function setCutOff(isOff: boolean, problem?: string): void {
  const failed = problem && `This page could not be brought up to date. The run is unaffected. ${problem.slice(0, 400)}`
  const text = isOff ? failed || serverGone : ''
  if (banner.textContent !== text) banner.textContent = text
  document.body.classList.toggle('is-cut-off', isOff)
}

export function showToast(message: string, tone: 'verified' | 'waiting' | 'error'): void {
  toast.className = `notice ${tone}`
  toast.replaceChildren(...withCode(message))
  clearTimeout(toastTimer)
  toastTimer = setTimeout(() => toast.replaceChildren(), tone === 'error' ? 30_000 : 5000)
}

export function keepStatus(): void {
  banner.role = 'alert'
  toast.role = 'status'
  const messages = document.body.appendChild(create('aside', 'messages', toast, createResultNotice(), banner))
  messages.ariaLabel = 'Messages'
  onEachRefresh(() => {
    const waiting = document.querySelectorAll('.need:not(.decided)').length
    document.title = `${waiting > 0 ? `(${waiting}) ` : ''}${document.querySelector('h1')?.textContent} · tieoff`
  })
  setInterval(() => {
    for (const clock of document.querySelectorAll<HTMLTimeElement>('time.clock'))
      clock.textContent = formatSeconds(Math.floor(Math.abs(Date.now() - Date.parse(clock.dateTime)) / 1000))
  }, 500)
}

function formatSeconds(seconds: number): string {
  const minutes = Math.floor(seconds / 60)
  if (minutes === 0) return `${seconds}s`
  const both = minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`
  return both.replace(/ 0\w$/, '')
}
