const priceOf = ({ cents, quantity }) => Math.round(cents * quantity * (quantity > 10 ? 0.9 : 1))

function totalOf(items) {
  const sum = items.reduce((total, item) => total + priceOf(item), 0)
  return sum < 5000 ? sum + 495 : sum
}

module.exports = { priceOf, totalOf }
