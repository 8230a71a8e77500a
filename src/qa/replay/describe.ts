import { clip } from '../../support/index.js'
import { shownPath } from '../app.js'
import type { FaultKind } from '../faults/fault.js'
import type { ElementTarget, ReplayAssertion, ReplayStep } from './format.js'

export const quote = (text: string) => JSON.stringify(clip(text, 100))

const withoutFault: Record<FaultKind, string> = {
  crash: 'the page keeps running',
  'server-error': 'the server answers without an error of its own',
  error: 'no error goes uncaught',
  blank: 'the page shows something',
  'dead-link': 'the link leads to a page',
  'dead-asset': 'every file that the page asks for loads',
  junk: 'a real value is shown',
  overflow: 'the page fits the width of the screen',
  axe: 'the page meets the accessibility rule',
}

export function targetWords({ role, name, css, text, within, nth }: ElementTarget): string {
  const label = name ?? text
  return [
    `the ${role ?? (css && !label ? `element ${css}` : 'text')}`,
    label && quote(label),
    role && css && `(${css})`,
    within?.text && `in the row with ${quote(within.text)}`,
    nth ? `(number ${nth + 1} of its kind)` : '',
  ]
    .filter(Boolean)
    .join(' ')
}

export function assertionWords(assertion: ReplayAssertion): string {
  const subject = 'target' in assertion && assertion.target ? targetWords(assertion.target) : 'the page'
  switch (assertion.that) {
    case 'shows':
      return `${subject} shows ${quote(assertion.text)}`
    case 'hides':
      return `${subject} does not show ${quote(assertion.text)}`
    case 'count':
      return `${subject} shows ${quote(assertion.text)} ${timesWords(assertion.times)}`
    case 'value':
      return `${subject} holds ${quote(assertion.text)}`
    case 'state':
      return `${subject} is ${assertion.is}`
    case 'style':
      return `${subject} has ${assertion.property}: ${assertion.text}`
    case 'address':
      return `the address holds ${quote(assertion.text)}`
    case 'no-fault':
      return withoutFault[assertion.kind]
  }
}

export const timesWords = (times: number) => (times === 1 ? 'once' : `${times} times`)

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1)

export function stepWords(step: ReplayStep): string {
  const answer = 'dismiss' in step && step.dismiss ? ', and answer the question with Cancel' : ''
  switch (step.do) {
    case 'open':
      return `Open ${shownPath(step.path)}`
    case 'reload':
      return 'Reload the page'
    case 'back':
      return 'Go back'
    case 'see':
      return `See that ${assertionWords(step.assertion)}`
    case 'fill':
      return `Fill ${targetWords(step.target)} with ${quote(step.text)}`
    case 'type':
    case 'select':
      return `${sentence(step.do)} ${quote(step.text)} in ${targetWords(step.target)}${answer}`
    case 'press':
      return `Press ${step.text} in ${targetWords(step.target)}${answer}`
    default:
      return `${sentence(step.do)} ${targetWords(step.target)}${answer}`
  }
}
