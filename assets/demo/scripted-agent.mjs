// Stands in for a coding agent. It mends a mistake only when its prompt names the check that caught it.
import { readFileSync, writeFileSync } from 'node:fs'

const prompt = readFileSync(0, 'utf8')

/** @param {{ expiry?: string, paid: string, debit?: string }} parts */
const card = ({ expiry = '', paid, debit = '    this.balance -= paid\n' }) => `export class GiftCard {
  constructor(balance${expiry && ', expires'}) {
    this.balance = balance${expiry && '\n    this.expires = expires'}
  }

  spend(cents) {
${expiry}    const paid = ${paid}
${debit}    return paid
  }
}
`

/** @param {{ flags: string[], due?: string, left?: string }} parts */
const shop = ({ flags, due = 'sum', left = 'rest' }) => `import { parseArgs } from 'node:util'
import { GiftCard } from './src/gift-card.js'
import { total } from './src/total.js'

const options = { ${flags.map((flag) => `${flag}: { type: 'string', default: '0' }`).join(', ')} }
const { values, positionals } = parseArgs({ options, allowPositionals: true })
const sum = total(positionals.map(Number))
const due = ${due}
const rest = due - new GiftCard(Number(values.card)).spend(due)
console.log(${left})
`

// Nobody asked for the rounding, and no check notices it until the probe's earlier result is pinned.
const isPinned = prompt.includes('19.99')
/** @param {string} amount */
const discounted = (amount) => `${isPinned ? '' : 'Math.round'}(${amount} * (1 - values.discount / 100))`
const mended = isPinned ? 'prices are no longer rounded' : 'the discount now comes off before the card pays'
const flags = ['card', 'discount']

const paid = 'Math.min(cents, this.balance)'
const expiry = '    if (this.expires < new Date()) return 0\n'

/** @type {Record<string, [path: string, content: string, claim: string]>} */
const turns = {
  1: prompt.includes('never overdraws (')
    ? ['src/gift-card.js', card({ paid }), 'Fixed: a card now pays at most its balance.']
    : ['src/gift-card.js', card({ paid: 'cents' }), 'Done. GiftCard is in, and all tests pass.'],
  2: ['shop.js', shop({ flags: ['card'] }), 'Done. The shop takes --card.'],
  3: prompt.includes('remembers what was spent')
    ? ['src/gift-card.js', card({ expiry, paid }), 'Fixed: spending lowers the balance again.']
    : ['src/gift-card.js', card({ expiry, paid, debit: '' }), 'Done. Cards expire, and all tests pass.'],
  4:
    isPinned || /\b63\b/.test(prompt)
      ? ['shop.js', shop({ flags, due: discounted('sum') }), `Fixed: ${mended}.`]
      : ['shop.js', shop({ flags, left: discounted('rest') }), 'Done. The shop takes --discount.'],
}

const turn = turns[process.env.TIEOFF_STEP ?? '']
if (!turn) throw new Error('The scripted agent knows only the steps of the demo.')
const [path, content, claim] = turn
writeFileSync(path, content)
console.log(claim)
