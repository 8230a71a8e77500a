import { create } from './forms.js'

const resultsOf = () => [...document.querySelectorAll('.job pre')]

/** What a take or a resume printed stands at the top of the page. This notice leads there, until it has been in sight. */
export function createResultNotice(): HTMLElement {
  const notice = create('p', 'notice waiting')
  notice.role = 'status'
  let known = resultsOf().map(({ textContent }) => textContent)
  const inSight = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) clear()
      else notice.replaceChildren(...pointTo(target))
    }
  })
  const clear = () => {
    inSight.disconnect()
    notice.replaceChildren()
  }
  document.addEventListener('tieoff:refreshed', () => {
    const results = resultsOf()
    const fresh = results.find(({ textContent }) => !known.includes(textContent))
    known = results.map(({ textContent }) => textContent)
    if (fresh || results.length === 0) clear()
    if (fresh) inSight.observe(fresh)
  })
  return notice
}

function pointTo(result: Element): (Node | string)[] {
  const heading = result.closest('.problem')?.querySelector('b')?.textContent ?? 'The take has ended.'
  const link = create('a', '', 'Show the result')
  link.href = `#${result.closest('.job')?.id}`
  return [heading, ' ', link]
}
