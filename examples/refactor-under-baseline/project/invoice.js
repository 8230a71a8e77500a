const { randomUUID } = require('node:crypto')
const { readFileSync } = require('node:fs')

const order = JSON.parse(readFileSync(process.argv[2], 'utf8'))
if (order.items.length === 0) {
  console.error('An order needs at least one item.')
  process.exit(2)
}

const id = randomUUID()
const euros = (cents) => (cents / 100).toFixed(2)
console.log(`Invoice ${id} for ${order.customer}, issued ${new Date().toISOString()}`)
let total = 0
for (const { name, cents, quantity } of order.items) {
  let price = cents * quantity
  if (quantity >= 10) price = Math.round(price * 0.9)
  total += price
  console.log(`${quantity} x ${name}: ${euros(price)}`)
}
if (total < 5000) total += 495
console.log(`Total with shipping: ${euros(total)}`)
console.log(`Pay by ${new Date(Date.now() + 14 * 86_400_000).toISOString()}, quoting ${id}`)
