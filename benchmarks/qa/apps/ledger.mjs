import { page } from '../serve.mjs'

export const about = "single-page with no server, in the browser's storage"

export const requirements = `A ledger of expenses, kept in the browser.
- An expense has a description and an amount above zero. The total is their sum.
- Undo brings back the last removed expense as it was.
- Split divides a bill evenly between a number of people.`

export const bugs = [
  { id: 'not-removed', what: 'a removed expense is back after a reload', sign: /(delet|remov).*reload/is },
  { id: 'split-zero', what: 'splitting with empty fields shows NaN', sign: /NaN/ },
  { id: 'last-tip', what: 'going past the last tip throws', sign: /reading 'text'|tip/i },
  { id: 'rejection', what: 'the yearly report is an unhandled rejection', sign: /year/i },
  { id: 'dead-route', what: 'the Privacy link leads to "Page not found"', sign: /privacy/i },
  { id: 'dead-style', what: 'a stylesheet is missing', sign: /stylesheet|\.css/i },
  { id: 'icon', what: 'the theme button has no name', sign: /discernible|accessible name|button-name/i },
  { id: 'undo', what: 'undo forgets the amount', sign: /undo/i, needsRequirements: true },
  { id: 'negative', what: 'a negative amount is accepted', sign: /negative|below zero/i, needsRequirements: true },
]

function client(bugs) {
  const has = (id) => bugs.includes(id)
  const $ = (selector) => document.querySelector(selector)
  const expenses = JSON.parse(localStorage.getItem('expenses') ?? '[]')
  const store = () => localStorage.setItem('expenses', JSON.stringify(expenses))
  const tips = ['Cook at home', 'Walk more', 'Borrow books', 'Mend things'].map((text) => ({ text }))
  let removed

  function row(expense) {
    const element = Object.assign(document.createElement('div'), { className: 'expense-row' })
    const label = Object.assign(document.createElement('span'), {
      textContent: `${expense.what} ${expense.amount.toFixed(2)} `,
    })
    const button = Object.assign(document.createElement('button'), { textContent: 'Remove' })
    button.onclick = () => {
      ;[removed] = expenses.splice(expenses.indexOf(expense), 1)
      if (!has('not-removed')) store()
      draw()
    }
    element.append(label, button)
    return element
  }

  function draw() {
    $('#list').replaceChildren(...expenses.map(row))
    $('#total').textContent = `Total: ${expenses.reduce((sum, { amount }) => sum + amount, 0).toFixed(2)}`
    $('#undo').hidden = !removed
  }

  const views = {
    ''() {
      $('main').innerHTML =
        `<h1>Expenses</h1><div><input id="what" placeholder="Description"> <input id="amount" placeholder="Amount">
        <button id="add">Add</button></div><p id="note" role="alert"></p><div id="list"></div><p id="total"></p><button id="undo">Undo</button>`
      const keep = (expense) => {
        expenses.push(expense)
        store()
        draw()
      }
      $('#add').onclick = () => {
        const [what, amount] = [$('#what').value.trim(), Number($('#amount').value)]
        const isValid = what && (amount > 0 || (has('negative') && amount < 0))
        $('#note').textContent = isValid ? '' : 'A description and an amount above zero are required.'
        if (!isValid) return
        for (const field of ['#what', '#amount']) $(field).value = ''
        keep({ what, amount })
      }
      $('#undo').onclick = () => {
        const expense = { ...removed, ...(has('undo') && { amount: 0 }) }
        removed = undefined
        keep(expense)
      }
      draw()
    },
    split() {
      $('main').innerHTML =
        `<h1>Split</h1><label>Bill <input id="bill" type="number"></label><label>People <input id="people" type="number"></label>
        <button id="split">Work it out</button><p id="share"></p>`
      $('#split').onclick = () => {
        const share = $('#bill').value / $('#people').value
        $('#share').textContent =
          Number.isFinite(share) || has('split-zero')
            ? `Each pays ${share.toFixed(2)} this time.`
            : 'Give both numbers.'
      }
    },
    reports() {
      $('main').innerHTML =
        `<h1>Reports</h1><label>Period <select><option>Week</option><option>Month</option><option>Year</option></select></label><p id="report"></p>`
      $('select').onchange = async ({ target }) => {
        if (has('rejection') && target.value === 'Year') throw new RangeError('no table for a year')
        $('#report').textContent = `${expenses.length} expenses this ${target.value.toLowerCase()}.`
      }
    },
    tips() {
      let shown = 0
      $('main').innerHTML = `<h1>Tips</h1><p id="tip">${tips[0].text}</p><button id="next">Another</button>`
      $('#next').onclick = () => {
        $('#tip').textContent = tips[has('last-tip') ? ++shown : ++shown % tips.length].text
      }
    },
    help() {
      $('main').innerHTML = `<h1>Help</h1><p>A share between no people is undefined, so Split asks for both numbers.</p>
        <p>An export never holds <code>NaN</code>.</p><a href="#/${has('dead-route') ? 'privacy-policy' : 'privacy'}">Privacy</a>`
    },
    privacy() {
      $('main').innerHTML = '<h1>Privacy</h1><p>Nothing leaves this browser.</p>'
    },
    missing() {
      $('main').innerHTML = '<h1>Page not found</h1>'
    },
  }
  const route = () => (views[location.hash.slice(2)] ?? views.missing)()
  $('#theme').onclick = () => document.body.classList.toggle('dark')
  addEventListener('hashchange', route)
  route()
}

export function create(has) {
  const shell = page(
    'Ledger',
    `<link rel="stylesheet" href="/${has('dead-style') ? 'themes' : 'theme'}.css">
    <nav><a href="#/">Expenses</a><a href="#/split">Split</a><a href="#/reports">Reports</a><a href="#/tips">Tips</a><a href="#/help">Help</a></nav>
    <button id="theme" ${has('icon') ? '' : 'aria-label="Switch theme"'}><svg width="12" height="12"><circle cx="6" cy="6" r="6"/></svg></button>
    <main></main><script>(${client})(${JSON.stringify(bugs.map(({ id }) => id).filter(has))})</script>`,
  )
  return ({ path }) => ({ '/': shell, '/theme.css': { type: 'text/css', body: '.dark{background:#ddd}' } })[path]
}
