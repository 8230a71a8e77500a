const { randomUUID } = require('node:crypto')
const { readFileSync } = require('node:fs')
const { priceOf, totalOf } = require('./pricing.js')

const order = JSON.parse(readFileSync(process.argv[2], 'utf8'))
if (order.items.length === 0) {
  console.error('An order needs at least one item.')
  process.exit(2)
}

const id = randomUUID()
const euros = (cents) => (cents / 100).toFixed(2)
console.log(`Invoice ${id} for ${order.customer}, issued ${new Date().toISOString()}`)
for (const item of order.items) console.log(`${item.quantity} x ${item.name}: ${euros(priceOf(item))}`)
console.log(`Total with shipping: ${euros(totalOf(order.items))}`)
console.log(`Pay by ${new Date(Date.now() + 14 * 86_400_000).toISOString()}, quoting ${id}`)
