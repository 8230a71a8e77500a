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
  const destroying = {
    key: `destroy ${place.key}`,
    family: `destroy ${place.family}`,
    rank: isMine ? ranks.unusual : ranks.destructive,
  }
  const destruction = {
    ...destroying,
    make: () =>
      walk.segment(false, () => destroy(walk, control, { name: place.family, isDry: !isMine && !visit.app.reset })),
  }
  if (isDestructive(control, view)) return [destruction]
  switch (control.kind) {
    case 'link': {
      const path = pathOf(visit.app, control.href)
      const key = ownerOf(`${control.row} ${control.label}`, visit.id) === 'own' ? `own ${pageOf(path)}` : path
      const follow = async () => walk.do({ do: 'click', target: await walk.targetOf(control), dismiss: true })
      return [
        {
          key: `link ${key}`,
          family: `link ${pageOf(key)}`,
          rank: ranks.reading,
          isTravel: true,
          make: () => walk.segment(true, follow),
        },
      ]
    }
    case 'button': {
      const make = async () => {
        await press(walk, control)
        // Whatever its label says, a button that asks first is taken to be destructive.
        return visit.dialogs.some(({ type }) => type === 'confirm') ? destroying : undefined
      }
      return control.isSubmit && control.form >= 0
        ? []
        : [
            { ...place, rank: ranks.usual, isTravel: control.isMenu, make },
            { ...destruction, isFollowUp: true },
          ]
    }
    case 'check':
      return [
        {
          ...place,
          rank: ranks.usual,
          make: () => walk.segment(false, () => toggle(walk, control, `lasting ${place.family}`)),
        },
      ]
    case 'select':
      return [{ ...place, rank: ranks.usual, make: () => chooseEach(walk, control) }]
    default:
      return []
  }
}

async function chooseEach(walk: RecordedWalk, select: Control): Promise<void> {
  for (const text of select.options
    .filter((option) => option !== select.chosen && marksIn(option).length === 0)
    .slice(0, 6)) {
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
