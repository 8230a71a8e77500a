import { isInside, pathOf } from '../app.js'
import { isLogout } from '../browser/login.js'
import type { Control } from '../browser/view.js'
import { marksIn, ownerOf, pageOf, patternOf, withoutEdits } from '../marks.js'
import { destroy, press, toggle } from './button-actions.js'
import { findAgain, isDestructive, isOwn, signatureOf } from './control-purpose.js'
import { formMoves } from './form-moves.js'
import { type Move, type MoveId, ranks } from './frontier.js'
import type { RecordedWalk } from './walk.js'

/** All that could be tried on the page that a walk is at. */
export function movesOf(walk: RecordedWalk): Move[] {
  const { view, visit } = walk
  // Logging out would end the session that the other visits share.
  const controls = view.controls.filter(
    (control) => !isLogout(control) && ownerOf(`${control.row} ${control.label} ${control.href}`, visit.id) !== 'other',
  )
  const enabled = controls.filter(({ isDisabled }) => !isDisabled)
  return [...enabled.flatMap((control) => controlMoves(walk, control)), ...formMoves(walk, controls), ...rowMoves(walk)]
}

/** Names a control by its page and row. */
function placeOf(walk: RecordedWalk, control: Control): Pick<MoveId, 'key' | 'family'> {
  const isOwnRow = ownerOf(control.row, walk.visit.id) === 'own'
  const family = `${signatureOf(control)}${isOwnRow ? ' of own' : ''}`
  const row = isOwnRow ? '' : patternOf(control.row).slice(0, 30)
  return { family, key: `${pageOf(walk.path)} ${family} ${row}` }
}

function controlMoves(walk: RecordedWalk, control: Control): Move[] {
  const { view, visit } = walk
  const place = placeOf(walk, control)
  if (control.kind === 'link' && (!/^http/.test(control.href) || !isInside(visit.app, control.href))) return []
  const isMine = isOwn(control, view, visit.id)
  const rank = isMine ? ranks.unusual : ranks.destructive
  const destroyId = { key: `destroy ${place.key}`, family: `destroy ${place.family}`, rank }
  const tryDestroying = () => destroy(walk, control, place.family, !isMine && !visit.app.reset)
  const destroyMove = { ...destroyId, make: () => walk.segment(false, tryDestroying) }
  if (isDestructive(control, view)) return [destroyMove]
  if (control.kind === 'link') return [linkMove(walk, control)]

  const usual = { ...place, rank: ranks.usual }
  const tick = () => toggle(walk, control, `lasting ${place.family}`)
  if (control.kind === 'check') return [{ ...usual, make: () => walk.segment(false, tick) }]
  if (control.kind === 'select') return [{ ...usual, make: () => chooseEach(walk, control) }]
  if (control.kind === 'field' || (control.isSubmit && control.form >= 0)) return []
  const make = async () => {
    await press(walk, control)
    // Whatever its label says, a button that asks first is taken to be destructive.
    return visit.dialogs.some(({ type }) => type === 'confirm') ? destroyId : undefined
  }
  return [
    { ...usual, isTravel: control.isMenu, make },
    { ...destroyMove, isFollowUp: true },
  ]
}

function linkMove(walk: RecordedWalk, link: Control): Move {
  const path = pathOf(walk.visit.app, link.href)
  const key = ownerOf(`${link.row} ${link.label}`, walk.visit.id) === 'own' ? `own ${pageOf(path)}` : path
  const follow = async () => walk.do({ do: 'click', target: await walk.targetOf(link), dismiss: true })
  const make = () => walk.segment(true, follow)
  return { key: `link ${key}`, family: `link ${pageOf(key)}`, rank: ranks.reading, isTravel: true, make }
}

async function chooseEach(walk: RecordedWalk, select: Control): Promise<void> {
  const others = select.options.filter((option) => option !== select.chosen && marksIn(option).length === 0)
  for (const text of others.slice(0, 6)) {
    const control = findAgain(select, walk.view)
    if (!control) return
    const target = await walk.targetOf(control)
    await walk.segment(false, () => walk.do({ do: 'select', target, text, dismiss: true }))
  }
}

/** Rows often keep their controls hidden until they are pointed at or double-clicked. */
function rowMoves(walk: RecordedWalk): Move[] {
  const { view, visit } = walk
  const row = view.rows.findLast((text) => ownerOf(text, visit.id) === 'own')
  const [mark] = marksIn(withoutEdits(row ?? ''))
  if (!mark || view.controls.some(({ label, kind }) => kind !== 'check' && label.toLowerCase().startsWith(mark)))
    return []
  return (['hover', 'double-click'] as const).map((how) => {
    const key = `${how} own row at ${pageOf(walk.path)}`
    const target = { text: visit.generalise(mark), nth: 0 }
    return { key, family: how, rank: ranks.usual, make: () => walk.segment(false, () => walk.do({ do: how, target })) }
  })
}
