// biome-ignore-all lint/performance/useDomNodeTextContent: only text that is on screen counts
// Runs in every page, and reads what is on screen.
/** @import { PageElement } from '../types/browser.js' */
;(() => {
  const tieoff = window.__tieoff
  const { tidy, isShown, roots, all, shapeOf, rowOf, textNodes } = tieoff
  const leakedValue = /undefined|NaN|\[object Object\]|Invalid Date/
  // Every text that tieoff types holds such a mark.
  const mark = /zq[a-z]{6}/i

  tieoff.text = () =>
    roots()
      .flatMap((root) => (root === document ? [document.body] : [...root.children].filter(isShown)))
      .map((/** @type {PageElement | null} */ element) => element?.innerText ?? '')
      .join('\n')

  /** @param {PageElement} element */
  function lineOf(element) {
    let block = element
    while (block.parentElement && /^(inline|contents)$/.test(getComputedStyle(block).display))
      block = block.parentElement
    return tidy((block.innerText ?? block.textContent).split('\n').find((line) => leakedValue.test(line)))
  }

  function findLeakedValues() {
    /**
     * @param {PageElement} element
     * @param {string} line
     */
    const describeLeak = (element, line) => ({
      line,
      shape: [element.parentElement ?? [], element].flat().map(shapeOf).join(' > '),
      row: tidy(rowOf(element)?.innerText).slice(0, 300),
      isQuoted:
        Boolean(element.closest('code, pre, kbd, samp, var, q, dfn, abbr')) ||
        (element.matches('em, i') &&
          !tidy(element.innerText).includes(' ') &&
          /\w \w/.test(line) &&
          !line.includes(':')),
      isTerm: Boolean(element.closest('h1, h2, h3, h4, h5, h6, th, dt, a, button, label, summary')),
    })
    const holders = textNodes().filter(({ data, parentElement }) => leakedValue.test(data) && isShown(parentElement))
    const fields = all('input:not([type=password], [type=checkbox], [type=radio]), textarea').filter(
      (field) => isShown(field) && /^(undefined|NaN|\[object Object\])$/.test(field.value ?? ''),
    )
    return [
      ...holders
        .filter(({ parentElement }) => !parentElement.matches('textarea') && parentElement.offsetWidth !== 1)
        .map(({ parentElement }) => describeLeak(parentElement, lineOf(parentElement))),
      ...fields.map((field) => describeLeak(field, field.value ?? '')),
    ].slice(0, 50)
  }

  /** How far the page scrolls sideways. What tieoff typed itself is taken out while it is measured. */
  function overflow() {
    const { documentElement: page, body } = document
    const excess = () => page.scrollWidth - page.clientWidth
    if (!body || excess() <= 0 || [page, body].some((box) => /hidden|clip/.test(getComputedStyle(box).overflowX)))
      return undefined
    const typed = textNodes()
      .filter(({ data }) => mark.test(data))
      .map((node) => ({ node, data: node.data }))
    for (const { node } of typed) node.data = 'x'
    /** @param {Element} element */
    const edgeOf = (element) => element.getBoundingClientRect().right + scrollX
    const widest = all('body *').find(
      (element) => edgeOf(element) >= page.scrollWidth - 40 && edgeOf(element) > page.clientWidth && isShown(element),
    )
    const found = { pixels: excess(), shape: shapeOf(widest ?? body) }
    for (const { node, data } of typed) node.data = data
    return found
  }

  /** The rows that show something that tieoff typed, as a record and not as a transient message. */
  function markedRows() {
    const transient =
      '[role=alert], [role=status], [class*=toast], [class*=flash], [class*=preview], [id*=preview], textarea'
    const holders = textNodes()
      .filter(({ data }) => mark.test(data))
      .map(({ parentElement }) => parentElement)
    const rows = holders
      .filter((holder) => isShown(holder) && !holder.closest(transient))
      .flatMap((holder) => rowOf(holder) ?? cardOf(holder) ?? [])
    return [...new Set(rows)]
  }

  /**
   * A plain box counts as a row if its name, or its parent's, says so.
   * @param {HTMLElement} holder
   */
  function cardOf(holder) {
    for (
      let box = holder, depth = 0;
      box.parentElement && box !== document.body && depth < 3;
      box = box.parentElement, depth++
    ) {
      const isListed = /list|items|entries|comments|messages|notes|posts|todos|tasks|feed/i.test(
        shapeOf(box.parentElement),
      )
      if (isListed || /[.](\w+-)?(item|card|row|entry|note|comment|post|todo|task)\b/.test(shapeOf(box))) return box
    }
    return undefined
  }

  /** @param {HTMLElement} row */
  const wordsOf = (row) => tidy(row.innerText).replace(/\d+/g, '')
  /** @type {(row: HTMLElement, other: HTMLElement) => boolean} */
  const areDuplicates = (row, other) =>
    row !== other && row.parentElement === other.parentElement && wordsOf(row) === wordsOf(other)

  tieoff.content = () => {
    const [text, rows] = [tieoff.text(), markedRows()]
    /** @param {Element} element */
    const isPainted = (element) =>
      element.matches(
        'img, svg, canvas, video, audio, iframe, embed, object, input, button, select, textarea, progress',
      ) ||
      getComputedStyle(element).backgroundImage !== 'none' ||
      !/^(none|normal|"")$/.test(getComputedStyle(element, '::before').content)
    /** @param {Element} element */
    const isSpinning = (element) => isShown(element) && element.getAnimations({ subtree: true }).length > 0
    return {
      text,
      isHtml: document.contentType === 'text/html',
      headings: all('h1, h2, [role=heading]')
        .filter(isShown)
        .map(({ innerText }) => tidy(innerText)),
      isBlank: text.trim() === '' && !all('body *, :host *').some((element) => isShown(element) && isPainted(element)),
      isLoading:
        /^\s*(loading|saving|please wait)\b.{0,30}$/im.test(text) ||
        all('[aria-busy=true]').some(isShown) ||
        all('[class*=spinner], [class*=skeleton], [class*=loading]').some(isSpinning),
      selected: all('[aria-selected=true], [aria-pressed=true], [aria-current], .active, .selected')
        .filter((element) => isShown(element) && !mark.test(element.innerText ?? ''))
        .map(({ innerText }) => tidy(innerText).slice(0, 40)),
      rows: rows.map((row) => tidy(row.innerText)),
      doubled: rows.filter((row) => rows.some((other) => areDuplicates(row, other))).map((row) => tidy(row.innerText)),
      junk: findLeakedValues(),
      overflow: overflow(),
      storage: tieoff.storage,
    }
  }
})()
