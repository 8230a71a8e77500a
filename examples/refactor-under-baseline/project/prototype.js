const { randomUUID } = require('node:crypto')
const { readFileSync } = require('node:fs')

const { customer, items } = JSON.parse(readFileSync(process.argv[2], 'utf8'))
if (items.length === 0) {
  console.error('An order needs at least one item.')
  process.exit(2)
}
const prices = items.map(({ cents, quantity }) => Math.round(cents * quantity * (quantity >= 10 ? 0.9 : 1)))
const sum = prices.reduce((a, b) => a + b)
console.log(JSON.stringify({ id: randomUUID(), customer, prices, total: sum < 5000 ? sum + 495 : sum }))
