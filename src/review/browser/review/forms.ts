// A form's fields named `id` and `action` hide its own properties, so those are read as attributes.

export type ActionFields = Record<string, string | undefined>

export const cards = '.need, details.step, .job'

export function actionForms(root: ParentNode = document): HTMLFormElement[] {
  return [...root.querySelectorAll<HTMLFormElement>('form[data-action]')]
}

export const buttonsOf = (form: HTMLFormElement) => [...form.querySelectorAll('button')]

export const idOf = (element: Element) => element.getAttribute('id') ?? ''

/** The card, row or job that a form belongs to. */
export const scopeOf = (form: HTMLFormElement): HTMLElement => form.closest<HTMLElement>(cards) ?? form

export function focusScope(scope: HTMLElement): void {
  const handle = scope.querySelector<HTMLElement>(':scope > summary') ?? scope
  if (handle.tabIndex < 0) handle.tabIndex = -1
  handle.focus({ preventScroll: true })
}

export function fieldsOf(form: HTMLFormElement, button?: HTMLButtonElement): ActionFields {
  const fields: ActionFields = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, `${value}`]))
  return button?.name ? { ...fields, [button.name]: button.value } : fields
}

/** What a form is about. It stays the same when the work changes, and in another tab. */
export function subjectOf(form: HTMLFormElement): string {
  const { run, step, id, action, reply, result } = fieldsOf(form)
  return JSON.stringify([run, step, id, action, reply ?? result].map((part) => part ?? ''))
}

export function sendsText({ action, reply }: ActionFields): boolean {
  return action === 'reject' || action === 'answer' || reply === 'expect' || reply === 'words'
}

/** With ids, a refresh never turns one form, or the text in it, into another. */
export function nameForms(root: ParentNode): void {
  const taken = new Set<string>()
  for (const form of actionForms(root)) {
    let id = `form-${form.closest(cards)?.id ?? ''}-${encodeURIComponent(subjectOf(form))}`
    while (taken.has(id)) id += '_'
    taken.add(id)
    if (!idOf(form)) form.setAttribute('id', id)
    const box = form.querySelector('textarea')
    if (box) box.id ||= `${id}-text`
  }
}

export function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...content: (Node | string)[]
) {
  const element = document.createElement(tag)
  element.className = className
  element.append(...content)
  return element
}

export function createButton(label: string, onClick: () => void): HTMLButtonElement {
  const button = create('button', 'button', label)
  button.type = 'button'
  button.addEventListener('click', onClick)
  return button
}

/** Calls `update` now, and after each refresh. */
export function onEachRefresh(update: () => void): void {
  update()
  document.addEventListener('tieoff:refreshed', update)
}

export const codeSpan = /`([^`\n]+)`/g

/** A message's parts, with what stands between backticks as code. */
export function withCode(message: string): (Node | string)[] {
  return message.split(codeSpan).map((part, index) => (index % 2 === 1 ? create('code', '', part) : part))
}
