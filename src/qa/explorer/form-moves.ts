import type { Control } from '../browser/view.js'
import { ownerOf, pageOf, patternOf } from '../marks.js'
import { isCancel, isDestructive, isSearch, signatureOf } from './control-purpose.js'
import { type Filling, type Form, fillIn, fillings, isNumber, send, typedKey } from './fill-form.js'
import { cancel, save, saveTwice } from './form-actions.js'
import { type Move, ranks } from './frontier.js'
import type { RecordedWalk } from './walk.js'

/** The ways to fill in and send each form among some controls. */
export function formMoves(walk: RecordedWalk, controls: Control[]): Move[] {
  const numbers = [...new Set(controls.map(({ form }) => form))].filter((form) => form >= 0)
  return numbers.flatMap((number) => {
    const members = controls.filter(({ form }) => form === number)
    const fields = members
      .filter(({ kind, isDisabled }) => /field|select|check/.test(kind) && !isDisabled)
      .slice(0, 25)
      // What the walk left in a field earlier is not a record's value.
      .map((field) =>
        walk.typed.has(typedKey(field, field.value)) ? { ...field, value: '', isLeftover: true } : field,
      )
    const isSender = (control: Control) =>
      control.kind === 'button' && !isCancel(control) && !isDestructive(control, walk.view)
    const buttons = members.filter(isSender)
    const senders = buttons.some(({ isSubmit }) => isSubmit)
      ? buttons.filter(({ isSubmit }) => isSubmit)
      : likelyFirst(buttons, fields)
    const lines = fields.filter(({ kind, type }) => kind === 'field' && type !== 'textarea')
    const hasEnter = lines.length > 0 && (senders.length === 0 || (lines.length === 1 && !senders[0]?.isSubmit))
    if (fields.length === 0 || (senders.length === 0 && !fields.some(({ kind }) => kind === 'field'))) return []
    // A lone field beside buttons that do not speak of saving is most likely sent with Enter.
    const order =
      hasEnter && !senders.some(saysSend) ? [undefined, ...senders] : [...senders, ...(hasEnter ? [undefined] : [])]
    const forms = order.slice(0, 5).map((button) => formOf(walk, fields, button))
    const [form = formOf(walk, fields, undefined), ...others] = forms
    const zeroMoves = (other: Form) => (fields.some(isNumber) ? [fillMove(walk, other, 'zero')] : [])
    const cancelButton = members.find(isCancel)
    return [
      ...mainMoves(walk, form),
      ...others.flatMap((other) => [saveMove(walk, other), ...zeroMoves(other)]),
      ...(cancelButton ? [cancelMove(walk, formOf(walk, fields, cancelButton))] : []),
    ]
  })
}

const saysSend = ({ label }: Control) =>
  /\b(save|add|create|submit|send|ok|done|apply|search|go|post|calculate|convert)\b|^\+$/i.test(label)

/** Outside a real form, a button that says it saves comes first, and then those that follow the fields. */
function likelyFirst(buttons: Control[], fields: Control[]): Control[] {
  const penalty = (button: Control) => (saysSend(button) ? 0 : 2) + (button.index > (fields[0]?.index ?? 0) ? 0 : 1)
  return buttons.toSorted((a, b) => penalty(a) - penalty(b))
}

function formOf(walk: RecordedWalk, fields: Control[], button: Control | undefined): Form {
  const { app, id } = walk.visit
  const [first] = fields as [Control]
  const owner = ownerOf(`${first.row} ${fields.map(({ value }) => value).join(' ')}`, id) === 'own' ? ' of own' : ''
  const key = `${fields.slice(0, 3).map(signatureOf).join(', ')} by ${button ? signatureOf(button) : 'Enter'}${owner}`
  // A changed password would lock out every other visit, and the user.
  const isDry =
    (app.password !== undefined || app.saved !== undefined) && fields.some(({ type }) => type === 'password')
  return { key, fields, button, isDry }
}

function moveIdOf(walk: RecordedWalk, form: Form, variant: string, rank: number) {
  const row = patternOf(form.fields[0]?.row ?? '').slice(0, 30)
  const family = `${variant} ${form.key}`
  return { key: `${pageOf(walk.path)} ${family} ${row}`, family, rank: form.isDry ? ranks.destructive : rank }
}

function mainMoves(walk: RecordedWalk, form: Form): Move[] {
  const typed = form.fields.filter(({ kind }) => kind === 'field')
  const hasText = typed.some(({ type, value }) => /text|search/.test(type) && value === '')
  // Emptying a record that was there before would destroy it.
  const isUsers =
    typed.some(({ value }) => /\p{L}/u.test(value)) && !form.key.endsWith(' of own') && !walk.visit.app.reset
  const applies: Record<Filling, boolean> = {
    valid: false,
    empty: true,
    sparse: typed.length > 1,
    odd: hasText || typed.some((field) => field.type === 'text' && isNumber(field)),
    long: hasText,
    zero: typed.some(isNumber),
    negative: typed.some(isNumber),
    familiar: typed.some(isSearch),
  }
  const choices = Math.max(
    ...form.fields.map(({ options, kind, shape }) =>
      kind === 'check' ? 1 + form.fields.filter((other) => other.shape === shape).length : options.length - 1,
    ),
  )
  const clickTwice = () => walk.segment(false, () => saveTwice(walk, form))
  return [
    saveMove(walk, form),
    { ...moveIdOf(walk, form, 'twice', ranks.unusual), isFollowUp: true, make: clickTwice },
    ...fillings
      .filter((filling) => applies[filling])
      .map((filling) => fillMove(walk, { ...form, isDry: form.isDry || (filling === 'empty' && isUsers) }, filling)),
    ...[1, 2, 3, 4].filter((choice) => choice < choices).map((choice) => fillMove(walk, form, 'valid', choice)),
  ]
}

function saveMove(walk: RecordedWalk, form: Form): Move {
  const make = async () => {
    const mayAdd = await walk.segment(false, () => save(walk, form))
    return mayAdd && form.button ? twice : undefined
  }
  const twice = moveIdOf(walk, form, 'twice', ranks.unusual)
  return { ...moveIdOf(walk, form, 'save', ranks.usual), make }
}

function fillMove(walk: RecordedWalk, form: Form, filling: Filling, choice = 0): Move {
  const act = async () => {
    await fillIn(walk, form, filling, choice)
    await send(walk, form)
  }
  return { ...moveIdOf(walk, form, `${filling} ${choice}`, ranks.unusual), make: () => walk.segment(false, act) }
}

function cancelMove(walk: RecordedWalk, form: Form): Move {
  return { ...moveIdOf(walk, form, 'cancel', ranks.unusual), make: () => walk.segment(false, () => cancel(walk, form)) }
}
