// Lists a benchmark's attempts a page at a time, and builds an attempt's steps only when it is opened.
/** @import { AttemptData, BenchData, StepData } from '../types/browser.js' */

/** @param {string} selector */
const findElement = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector))
/** @type {BenchData} */
const { outcomes, attempts, texts } = JSON.parse(findElement('#attempt-data').textContent)
const browser = findElement('#browser')
const list = findElement('#browser ol')
const statusLine = findElement('#browser [role=status]')
const button = findElement('#browser button')
const filters = [...browser.querySelectorAll('select')]
/** @type {Record<string, string>} */
const tones = { clean: 'verified', completed: 'verified', passed: 'verified', unfinished: 'pending' }
const pageSize = 20
/** @type {AttemptData[]} */
let matching = []

/**
 * Strings become text nodes, never markup.
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string | false | 0 | undefined)[]} children
 */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className })
  made.append(...children.flatMap((child) => child || []))
  return made
}

/** @param {string} word */
const toneOf = (word) => tones[word] ?? word

/** @param {AttemptData} attempt */
function attemptView(attempt) {
  const { chain, number, group, outcome, steps } = attempt
  const squares = element('span', 'squares', ...steps.map(([, word]) => element('i', toneOf(word))))
  squares.setAttribute('role', 'img')
  squares.setAttribute(
    'aria-label',
    `${steps.filter(([, word]) => word === 'passed').length} of ${steps.length} steps passed`,
  )
  const name = element('span', 'name', `${chain}, attempt ${number}`, element('small', '', group))
  const summary = element('summary', '', name, squares, element('span', `pill ${toneOf(outcome)}`, outcomes[outcome]))
  const fold = element('details', '', summary)
  fold.addEventListener('toggle', () => fold.append(attemptBody(attempt)), { once: true })
  return element('li', '', fold)
}

/** @param {AttemptData} attempt */
function attemptBody({ error, command, steps }) {
  return element(
    'div',
    'attempt',
    error && element('p', 'notice error', texts[error]),
    element('ol', '', ...steps.map(stepView)),
    command && element('p', 'quiet', 'For its rounds, diffs and transcripts: ', element('code', '', command)),
  )
}

/** @param {StepData} step */
function stepView([id, word, rounds, isFalseDone, spent, request, claim, failures, message, ...tests]) {
  const effort = [rounds > 1 && `${rounds} rounds`, spent].filter(Boolean).join(', ')
  const more = failures > tests.length && `and ${failures - tests.length} more`
  return element(
    'li',
    isFalseDone ? 'false-done' : '',
    element('div', '', element('b', '', id), ' ', texts[request], element('small', '', effort)),
    element(
      'div',
      '',
      isFalseDone && element('span', 'flag', 'False “done”'),
      ' ',
      claim && element('q', '', texts[claim]),
    ),
    element(
      'div',
      '',
      element('span', `pill ${toneOf(word)}`, word),
      ...[...tests.map((test) => texts[test]), more].map((line) => line && element('small', '', line)),
      message && element('pre', '', texts[message]),
    ),
  )
}

function showMore() {
  const added = matching.slice(list.children.length, list.children.length + pageSize).map(attemptView)
  list.append(...added)
  statusLine.textContent = `Showing ${list.children.length} of ${matching.length.toLocaleString('en-US')}`
  button.hidden = list.children.length === matching.length
  return added
}

function filter() {
  matching = attempts.filter((attempt) =>
    filters.every(({ name, value }) => !value || Reflect.get(attempt, name) === value),
  )
  list.replaceChildren()
  showMore()
}

/**
 * A table that is cut at a column's edge looks complete, so it says how many columns are out of sight.
 * @param {Element} scroller
 */
function countHiddenColumns(scroller) {
  const cue = /** @type {HTMLElement} */ (scroller.previousElementSibling)
  const edge = scroller.getBoundingClientRect().right + 1
  const beyond = [...scroller.querySelectorAll('thead th')].filter((head) => head.getBoundingClientRect().right > edge)
  cue.hidden = scroller.scrollWidth <= scroller.clientWidth
  const more = `Scroll sideways for ${beyond.length} more column${beyond.length === 1 ? '' : 's'} →`
  cue.textContent = beyond.length > 0 ? more : '← Scroll back for the first columns'
}

for (const scroller of document.querySelectorAll('.more-columns + .scroller')) {
  new ResizeObserver(() => countHiddenColumns(scroller)).observe(scroller)
  scroller.addEventListener('scroll', () => countHiddenColumns(scroller))
}

browser.addEventListener('change', filter)
button.addEventListener('click', () => showMore()[0]?.querySelector('summary')?.focus())
filter()
