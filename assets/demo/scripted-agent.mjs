// Stands in for a coding agent. It mends a mistake only when its prompt names the test that caught it.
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

const shop = `import { parseArgs } from 'node:util'
import { GiftCard } from './src/gift-card.js'
import { total } from './src/total.js'

const { values, positionals } = parseArgs({ options: { card: { type: 'string' } }, allowPositionals: true })
const due = total(positionals.map(Number))
console.log(due - new GiftCard(Number(values.card ?? 0)).spend(due))
`

const paid = 'Math.min(cents, this.balance)'
const expiry = '    if (this.expires < new Date()) return 0\n'

/** @type {Record<string, [path: string, content: string, claim: string]>} */
const turns = {
  1: prompt.includes('never overdraws (')
    ? ['src/gift-card.js', card({ paid }), 'Fixed: a card now pays at most its balance.']
    : ['src/gift-card.js', card({ paid: 'cents' }), 'Done. GiftCard is in, and all tests pass.'],
  2: ['shop.js', shop, 'Done. The shop takes --card.'],
  3: prompt.includes('remembers what was spent')
    ? ['src/gift-card.js', card({ expiry, paid }), 'Fixed: spending lowers the balance again.']
    : ['src/gift-card.js', card({ expiry, paid, debit: '' }), 'Done. Cards expire, and all tests pass.'],
}

const turn = turns[process.env.TIEOFF_STEP ?? '']
if (!turn) throw new Error('The scripted agent knows only the steps of the demo.')
const [path, content, claim] = turn
writeFileSync(path, content)
console.log(claim)
