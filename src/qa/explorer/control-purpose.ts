import type { Control, PageView } from '../browser/view.js'
import { ownerOf, patternOf } from '../marks.js'

// Guesses at what a control is for. They decide what is tried and what is spared, never that something is a bug.

const removing = /\b(delete|del|remove|destroy|erase|wipe|purge|trash|löschen|supprimer|eliminar)\b|^[×✕✖🗑]/iu
const sweeping =
  /\b(reset|clear|drop|empty|archive|revoke|ban|deactivate|disable|terminate|shut ?down|restart|unsubscribe|refund|close (my |this |your )?account|cancel \w+)\b/i
const agreeing = /^(yes|ok|confirm|continue|proceed|i understand)\b/i
const warning = /are you sure|can(not|.t) be undone|permanently|irreversible/i

const wordsOf = ({ label, hints, href }: Control) =>
  `${label} ${hints} ${href.replace(/^\w+:\/\/[^/]+/, '')}`.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/_/g, ' ')

export const isRemoval = (control: Control) => removing.test(wordsOf(control))
export const isCancel = ({ kind, label }: Control) =>
  /button|link/.test(kind) && /^(cancel|discard( changes)?|never ?mind|no|no, .*|keep( it)?|don.t save)$/i.test(label)
export const isAgreement = (control: Control) =>
  control.kind === 'button' && (agreeing.test(control.label) || isDestructive(control))
export const isSearch = (control: Control) =>
  /search|filter|find|query|look ?up|\bq\b/i.test(`${wordsOf(control)} ${control.type} ${control.placeholder}`)

export function isDestructive(control: Control, view?: PageView): boolean {
  if (control.kind === 'link') return isRemoval(control) || /\/(reset|clear|cancel)\/?(\?|$)/.test(control.href)
  if (control.kind !== 'button') return false
  const isWarned = view !== undefined && agreeing.test(control.label) && warning.test(view.text)
  return isWarned || isRemoval(control) || sweeping.test(`${control.label} ${control.hints.match(/\/\S*/g) ?? ''}`)
}

/** Whether a control acts on something that this visit made, and may therefore destroy. */
export function isOwn(control: Control, view: PageView, id: string): boolean {
  if (/\b(all|account|everything|database)\b/i.test(control.label)) return false
  const heading = view.headings.join(' ')
  const isCart = () => /\b(cart|basket|bag)\b/i.test(`${new URL(view.url).pathname} ${heading}`)
  if (control.row && isCart() && /^remove/i.test(control.label)) return true
  return (
    ownerOf(control.row || control.label, id) === 'own' ||
    (!control.row && view.rows.length === 0 && ownerOf(heading, id) === 'own')
  )
}

/** Tells a control from the others of a page, on any visit. Controls that differ only in their row share it. */
export function signatureOf({ kind, shape, label, row }: Control): string {
  const name = row ? (kind === 'button' ? label.split(' ')[0] : '') : label
  return `${kind} ${shape} ${patternOf(name ?? '')}`
}

/** The control that an earlier view had, as a later one lists it. */
export function findAgain(control: Control, view: PageView): Control | undefined {
  const alike = view.controls.filter((other) => signatureOf(other) === signatureOf(control))
  const inRow = alike.filter(({ row }) => patternOf(row) === patternOf(control.row))
  return (
    inRow.find(({ row, form }) => row === control.row && form === control.form) ??
    inRow.find(({ index }) => index === control.index) ??
    inRow[0]
  )
}
