// biome-ignore-all lint/performance/useDomNodeTextContent: only text that is on screen counts
// Runs in every page, and lists what a person could press or fill in.
/** @import { ListedControl, PageElement } from '../types/browser.js' */
;(() => {
  const tieoff = window.__tieoff
  const { tidy, isShown, all, shapeOf, rowOf } = tieoff
  const roles = ['button', 'link', 'tab', 'menuitem', 'option', 'switch', 'checkbox', 'radio', 'treeitem']
  const native = 'a[href], button, input, select, textarea, summary, [contenteditable=""], [contenteditable=true]'
  const declared = `${native}, ${roles.map((role) => `[role=${role}]`)}`
  const buttons = 'button, input[type=submit], input[type=button], [role=button]'

  /** @param {Element | null} element */
  const hasPointer = (element) => element && getComputedStyle(element).cursor === 'pointer'
  /** @param {PageElement} element */
  const isControl = (element) =>
    element.matches(declared) ||
    ((element.onclick || (hasPointer(element) && !hasPointer(element.parentElement))) &&
      !element.closest(`${declared}, label`) &&
      // A list that listens for its buttons is not one itself.
      !element.querySelector(declared) &&
      !element.matches('body, html'))

  /**
   * @param {PageElement} element
   * @returns {ListedControl['kind']}
   */
  function kindOf(element) {
    if (element.matches('a[href]'))
      return /^(#?|javascript:.*)$/.test(element.getAttribute('href') ?? '') ? 'button' : 'link'
    if (element.matches('select')) return 'select'
    if (element.matches('[type=checkbox], [type=radio], [role=checkbox], [role=switch]')) return 'check'
    const isField = element.matches('textarea, input:not([type=submit], [type=button], [type=reset], [type=image])')
    return isField || element.isContentEditable ? 'field' : 'button'
  }

  /**
   * @param {PageElement} element
   * @param {ListedControl['kind']} kind
   */
  function labelOf(element, kind) {
    const own = kind === 'field' || kind === 'select' ? '' : element.innerText || (kind === 'button' && element.value)
    const imageText = element.querySelector('img[alt]')?.getAttribute('alt')
    const names = [
      element.ariaLabel,
      element.labels?.[0]?.innerText,
      own,
      imageText,
      element.title,
      element.placeholder,
    ]
    return tidy(String(names.find((name) => name && tidy(String(name))) ?? '')).slice(0, 80)
  }

  /**
   * Whether a click would reach it. Outside the window there is no telling, unless something modal covers all.
   * @param {Element} element
   * @param {(element: Element) => boolean} isCovered
   */
  function isReachable(element, isCovered) {
    const { left, top, width, height } = /** @type {DOMRect} */ (element.getClientRects()[0])
    const hit = /** @type {Document | ShadowRoot} */ (element.getRootNode()).elementFromPoint(
      left + width / 2,
      top + height / 2,
    )
    if (hit) return element.contains(hit) || (hit.contains(element) && !isCovered(element))
    return left + width > 0 && top + height + scrollY > 0 && !isCovered(element)
  }

  function findModal() {
    const modal = all('dialog:modal, [aria-modal=true]').findLast(isShown)
    /** @param {PageElement} element */
    const isBackdrop = (element) =>
      getComputedStyle(element).position === 'fixed' &&
      (element.offsetWidth ?? 0) * (element.offsetHeight ?? 0) > 0.9 * innerWidth * innerHeight
    return modal ?? document.elementsFromPoint(innerWidth / 2, innerHeight / 2).find(isBackdrop)
  }

  /**
   * A field's form, or failing that the nearest box around it that has a button.
   * @param {PageElement} field
   * @returns {Element}
   */
  function groupOf(field) {
    if (field.form) return field.form
    const row = rowOf(field)
    for (let box = field.parentElement; box; box = box.parentElement) {
      /** @param {PageElement} button */
      const belongsWithField = (button) =>
        isShown(button) && !button.form && !button.closest('nav') && rowOf(button) === row
      if ([...box.querySelectorAll(buttons)].some(belongsWithField)) return box
      if (box === row || box.matches('header, section, main, dialog')) break
    }
    return field
  }

  /** @param {PageElement} element */
  function detailsOf(element) {
    /** @param {string} name */
    const attribute = (name) => element.getAttribute(name) ?? ''
    return {
      type: element.isContentEditable ? 'textarea' : (element.type ?? ''),
      value: String(element.isContentEditable ? element.innerText?.trim() : (element.value ?? '')),
      isRequired: Boolean(element.required),
      isChecked: element.checked ?? element.ariaChecked === 'true',
      options: [...(element.options ?? [])]
        .filter(({ disabled, value }) => !disabled && value)
        .map(({ label }) => label),
      chosen: element.selectedOptions?.[0]?.label ?? '',
      min: attribute('min'),
      max: attribute('max'),
      minlength: attribute('minlength'),
      maxlength: attribute('maxlength'),
      pattern: attribute('pattern'),
      placeholder: attribute('placeholder'),
    }
  }

  /** @type {(Element | undefined)[]} */
  let listed = []
  tieoff.controls = () => {
    const modal = findModal()
    /** @param {Element} element */
    const isCovered = (element) => modal !== undefined && !modal.contains(element)
    const found = all('body *, :host *')
      .filter((element) => isControl(element) && !element.closest('[inert]'))
      .filter((element) => !element.matches('[readonly], [type=file], [type=hidden], [aria-disabled=true]'))
      .map((element) => {
        /** @param {Element | undefined} handle */
        const isUsable = (handle) => handle && isShown(handle) && isReachable(handle, isCovered)
        // A styled checkbox is often hidden behind its label.
        const label = kindOf(element) === 'check' ? element.labels?.[0] : undefined
        const handle = [element, label].find(isUsable)
        return { element, handle, kind: kindOf(element) }
      })
      .filter(({ handle }) => handle)
      .slice(0, 400)
    listed = found.map(({ handle }) => handle)
    const boxes = [
      ...new Set(found.filter(({ kind }) => /field|select/.test(kind)).map(({ element }) => groupOf(element))),
    ]
    for (const { element, kind } of found)
      if (kind === 'check' && element.form && !boxes.includes(element.form)) boxes.push(element.form)
    return found.map(({ element, kind }, index) => {
      const row = rowOf(element)
      /** @param {Element} box */
      const holds = (box) => box.contains(element) && (box === element.form || !row || row.contains(box))
      const box = /field|select/.test(kind) ? groupOf(element) : (element.form ?? boxes.findLast(holds))
      const hints = ['id', 'class', 'name', 'autocomplete', 'inputmode', 'formaction', 'data-action', 'data-method']
      return {
        index,
        kind,
        label: labelOf(element, kind),
        shape: shapeOf(element),
        hints: [
          ...hints.map((name) => element.getAttribute(name)),
          element.type === 'submit' && element.form?.getAttribute('action'),
        ]
          .filter(Boolean)
          .join(' '),
        href: kind === 'link' ? (URL.parse(element.getAttribute('href') ?? '', document.baseURI)?.href ?? '') : '',
        row: row ? tidy(row.innerText).slice(0, 300) : '',
        isStruck: [...(row?.querySelectorAll('*') ?? []), row].some(
          (part) => kind === 'check' && part && getComputedStyle(part).textDecorationLine === 'line-through',
        ),
        form: box ? boxes.indexOf(box) : -1,
        isSubmit: Boolean(element.form) && element.type === 'submit',
        isDisabled: element.matches(':disabled'),
        isMenu: element.matches('nav *, [role=tab]'),
        ...detailsOf(element),
      }
    })
  }

  /** Lets a locator find a control of the last list. */
  tieoff.point = (index) => {
    for (const old of all('[data-tieoff]')) old.removeAttribute('data-tieoff')
    listed[index]?.setAttribute('data-tieoff', '')
  }
})()
