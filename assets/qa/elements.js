// biome-ignore-all lint/performance/useDomNodeTextContent: only text that is on screen counts
// Runs in every page: what the other scripts need to know of an element.
/** @import { AttachedText, PageElement, PageTools } from '../types/browser.js' */
;(() => {
  const tieoff = window.__tieoff
  /** @type {PageTools['tidy']} */
  const tidy = (text) => (text ?? '').replace(/\s+/g, ' ').trim()
  /** @param {Element} element */
  const isShown = (element) => {
    const { width, height } = element.getBoundingClientRect()
    return width > 0 && height > 0 && element.checkVisibility({ visibilityProperty: true })
  }

  /**
   * @param {Document | ShadowRoot} root
   * @returns {(Document | ShadowRoot)[]}
   */
  function roots(root = document) {
    return [root, ...[...root.querySelectorAll('*')].flatMap(({ shadowRoot }) => (shadowRoot ? roots(shadowRoot) : []))]
  }
  /** @param {string} selector */
  const all = (selector) =>
    roots().flatMap((root) => /** @type {PageElement[]} */ ([...root.querySelectorAll(selector)]))

  // Ids and classes with digits in them are usually generated, and classes of state come and go.
  /** @param {string} name */
  const isStable = (name) => /^[a-z][a-z_-]*$/i.test(name) && !/zq[a-z]{6}/i.test(name)
  /** @param {string} name */
  const isState = (name) => /active|selected|focus|hover|open|done|complete|editing|error|invalid|odd|even/i.test(name)

  /**
   * A CSS selector for the element and its like.
   * @param {PageElement} element
   */
  function shapeOf(element) {
    const tag = element.localName
    if (isStable(element.id)) return `${tag}#${element.id}`
    for (const attribute of ['data-testid', 'name']) {
      const value = element.getAttribute(attribute)
      if (value && isStable(value)) return `${tag}[${attribute}="${value}"]`
    }
    const classes = [...element.classList].filter((name) => isStable(name) && !isState(name)).slice(0, 2)
    const type = tag === 'input' && element.hasAttribute('type') ? `[type="${element.type}"]` : ''
    return [tag + type, ...classes].join('.')
  }

  /**
   * The list item, table row or card that holds the element.
   * @param {PageElement} element
   */
  function rowOf(element) {
    const row = /** @type {HTMLElement | null} */ (element.closest('li, tr, article, [role=row], [role=listitem]'))
    if (row) return row.closest('nav, [role=menu], [role=tablist]') ? undefined : row
    for (let card = element.parentElement; card?.parentElement && card !== document.body; card = card.parentElement) {
      const shape = shapeOf(card)
      const isNamed = /\.[\w-]*(item|card|row|entry)\b/.test(shape)
      const isRepeated =
        shape.includes('.') && [...card.parentElement.children].filter((other) => shapeOf(other) === shape)[1]
      const hasOwnText = tidy(card.innerText).length > tidy(element.innerText).length
      if ((isNamed || isRepeated) && hasOwnText && !card.querySelector('label')) return card
    }
    return undefined
  }

  function textNodes() {
    return roots().flatMap((root) => {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT)
      const nodes = []
      while (walker.nextNode()) if (walker.currentNode.parentElement) nodes.push(walker.currentNode)
      return /** @type {AttachedText[]} */ (nodes)
    })
  }

  /** What a replay can find the element by, apart from its role and name. */
  tieoff.describe = (element) => {
    const row = rowOf(element)
    const lines = (row?.innerText ?? '').split(/[\n\t]/).map(tidy)
    const words = textNodes().filter((node) => row?.contains(node) && !node.parentElement.closest('button, select'))
    const phrases = [...words.map(({ data }) => tidy(data)), ...lines].filter((text) => /\p{L}{2}/u.test(text))
    const mark = row?.innerText.match(/(?<!-)zq[a-z]{6}/i)?.[0].toLowerCase()
    const rowText = mark ?? phrases[0]?.replace(/-zq[a-z]{6}.*/i, '').slice(0, 60)
    const holder = element.parentElement?.closest('dialog, [role=dialog], form, nav, header, footer, main, [id]')
    return {
      css: shapeOf(element),
      text: tidy(element.innerText).slice(0, 80),
      isControl: element.matches('a, button, input, select, textarea, [role], [contenteditable]'),
      row: row && rowText && { css: row.localName === 'div' ? shapeOf(row) : row.localName, text: rowText },
      holder: holder ? { css: shapeOf(holder) } : undefined,
    }
  }

  Object.assign(tieoff, { tidy, isShown, roots, all, shapeOf, rowOf, textNodes })
})()
