// Stands in for an examiner. It finds only the last request open.
import { writeFileSync } from 'node:fs'

const discount = {
  questions: [
    {
      text: 'Does the discount come off the prices, or off what the gift card leaves to pay?',
      command: 'node shop.js 100 --card 30 --discount 10',
      options: ['60', '63'],
    },
  ],
  probes: ['node shop.js 19.99', 'node shop.js 250 100'],
}

const examination = process.env.TIEOFF_STEP === '4' ? discount : { questions: [], probes: [] }
writeFileSync('examiner.json', JSON.stringify(examination))
