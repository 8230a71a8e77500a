import { randomUUID } from 'node:crypto'
import { page, picture, safe } from '../serve.mjs'

export const about = 'server-rendered, with a cart in the session'

export const requirements = `A tea shop.
- The cart's total is the sum of price times quantity.
- Shipping is $5.00, and free from a total of $50.00.
- The code TEA10 takes 10% off the total.
- Search ignores case.
- An order needs a name and an email address.`

/** `sign` recognises a report of the bug. */
export const bugs = [
  { id: 'dead-link', what: 'the Returns link is dead', sign: /return/i },
  { id: 'dead-image', what: "one product's picture is missing", sign: /image|picture|\.svg/i },
  { id: 'no-origin', what: "one product's origin is undefined", sign: /undefined/ },
  { id: 'quote', what: 'a search with an apostrophe gives a 500', sign: /search.*500|500.*search/is },
  { id: 'empty-average', what: "the empty cart's average is NaN", sign: /NaN/ },
  { id: 'wide-table', what: 'the brewing table overflows a phone', sign: /overflow|sideways|horizontal/i },
  { id: 'express', what: 'express delivery gives a 500', sign: /order.*500|500.*order/is },
  { id: 'no-label', what: 'the newsletter field has no label', sign: /label/i },
  { id: 'threshold', what: 'shipping is charged at exactly $50', sign: /shipping/i, needsRequirements: true },
  { id: 'discount', what: 'TEA10 takes off $10', sign: /TEA10|discount/i, needsRequirements: true },
  { id: 'case', what: 'search minds case', sign: /\bcase\b/i, needsRequirements: true },
]

const money = (amount) => `$${amount.toFixed(2)}`

export function create(has) {
  const teas = [
    { name: 'Assam', price: 12.5, origin: 'India' },
    { name: 'Sencha', price: 25, origin: 'Japan' },
    { name: 'Rooibos', price: 8, origin: has('no-origin') ? undefined : 'South Africa' },
    { name: 'Oolong', price: 18, origin: 'Taiwan' },
  ].map((tea, id) => ({ ...tea, id }))
  const carts = new Map()
  const view = (title, body) =>
    page(
      title,
      `<nav><a href="/">Teas</a><a href="/cart">Cart</a><a href="/brewing">Brewing</a><a href="/news">News</a></nav>
      <main><h1>${title}</h1>${body}</main><footer><a href="${has('dead-link') ? '/return' : '/returns'}">Returns</a></footer>`,
    )

  function list(query = '') {
    if (has('quote') && query.includes("'")) throw new Error('syntax error')
    const fits = ({ name }) => (has('case') ? name.includes(query) : name.toLowerCase().includes(query.toLowerCase()))
    const rows = teas.filter(fits).map((tea) => `<li><a href="/tea/${tea.id}">${tea.name}</a> ${money(tea.price)}</li>`)
    return view(
      'Teas',
      `<form action="/search"><label>Search <input name="q" value="${safe(query)}"></label><button>Find</button></form>
      ${rows.length > 0 ? `<ul>${rows.join('')}</ul>` : `<p>No tea matches ${safe(query)}.</p>`}`,
    )
  }

  function cartPage({ lines, code }) {
    const sum = lines.reduce((total, { tea, quantity }) => total + tea.price * quantity, 0)
    const total = code !== 'TEA10' ? sum : has('discount') ? sum - 10 : sum * 0.9
    const isFree = has('threshold') ? total > 50 : total >= 50
    const rows = lines.map(
      ({ tea, quantity }, line) =>
        `<li>${tea.name} × ${quantity} <form method="post" action="/cart/remove?line=${line}"><button>Remove</button></form></li>`,
    )
    return view(
      'Cart',
      `<ul>${rows.join('')}</ul><p>Total: ${money(total)}</p><p>Shipping: ${money(isFree ? 0 : 5)}</p>
      <p>Average a line: ${money(sum / (has('empty-average') ? lines.length : lines.length || 1))}</p>
      <form method="post" action="/cart/code"><label>Code <input name="code"></label><button>Apply</button></form>
      ${lines.length > 0 ? '<a href="/order">Check out</a>' : ''}`,
    )
  }

  const orderForm = (note = '') =>
    view(
      'Check out',
      `${note}<form method="post" action="/order"><label>Name <input name="name"></label>
      <label>Email <input name="email" type="email"></label>
      <label>Delivery <select name="delivery"><option>Post</option><option>Collect</option><option>Express</option></select></label>
      <button>Place order</button></form>`,
    )

  return ({ route, path, data, cookies }) => {
    const session = cookies.cart ?? randomUUID()
    const cart = carts.get(session) ?? { lines: [] }
    const toCart = () => carts.set(session, cart) && { to: '/cart', cookie: `cart=${session}` }
    const tea = teas[/^\/tea\/(\d+)$/.exec(path)?.[1]]
    if (tea && route.startsWith('GET')) {
      return view(
        tea.name,
        `<img alt="Leaves" src="/${has('dead-image') && tea.id === 3 ? 'leaf' : 'leaves'}.svg"><p>Origin: ${tea.origin}</p>
        <form method="post"><label>Quantity <input name="quantity" type="number" min="1" value="1" required></label><button>Add to cart</button></form>`,
      )
    }
    if (tea) return cart.lines.push({ tea, quantity: Number(data.quantity) }) && toCart()
    return {
      'GET /': () => list(),
      'GET /search': () => list(data.q),
      'GET /leaves.svg': () => picture,
      'GET /returns': () => view('Returns', '<p>Send it back within 30 days.</p>'),
      'GET /brewing': () =>
        view(
          'Brewing',
          `<table style="width:${has('wide-table') ? '720px' : '100%'}"><tr><th>Tea<th>Minutes<tr><td>Green<td>2</table>`,
        ),
      'GET /news': () =>
        view(
          'News',
          `<form method="post">${has('no-label') ? '<input name="email">' : '<label>Email <input name="email"></label>'}<button>Subscribe</button></form>`,
        ),
      'POST /news': () =>
        data.email.includes('@')
          ? view('News', `<p>Thanks, ${safe(data.email)}.</p>`)
          : { status: 422, body: view('News', '<p>That is no address.</p>') },
      'GET /cart': () => cartPage(cart),
      'POST /cart/remove': () => cart.lines.splice(Number(data.line), 1) && toCart(),
      'POST /cart/code': () =>
        data.code === 'TEA10'
          ? Object.assign(cart, data) && toCart()
          : { status: 404, body: view('Cart', '<p>There is no such code.</p>') },
      'GET /order': () => orderForm(),
      'POST /order': () => {
        if (!data.name || !data.email)
          return { status: 400, body: orderForm('<p role="alert">Name and email are required.</p>') }
        if (has('express') && data.delivery === 'Express') throw new Error('no courier')
        cart.lines = []
        return view('Thank you', `<p>Your order is on its way, ${safe(data.name)}.</p>`)
      },
    }[route]?.()
  }
}
