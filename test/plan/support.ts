import { join } from 'node:path'
import { readPlan } from '../../src/plan/read-plan.js'
import { hashOf } from '../../src/support/hash.js'
import { makeFolder } from '../support/files.js'

export const header = "| # | Request | Builds on | Foundation? | Check the agent can't edit |\n|---|---|---|---|---|\n"

export function read(text, files = {}) {
  const root = makeFolder({ ...files, 'CHAIN.md': text })
  return readPlan(join(root, 'CHAIN.md'), root)
}

/** Empty files at these paths. */
export const blank = (...paths) => Object.fromEntries(paths.map((path) => [path, '']))

/** A plan with one step for each check cell; the first is on line 3. */
export function withChecks(...cells) {
  return header + cells.map((cell, index) => `| ${index + 1} | Do it | | No | ${cell} |\n`).join('')
}

/** Each problem as one line of text. */
export const said = (plan) => plan.problems.map(({ severity, line, message }) => `${line} ${severity}: ${message}`)

export const each = (plan, field) => plan.chain.steps.map((step) => step[field])

export const sample = `---
setup: npm ci
always: [npm run lint]
copy: [.env]
---
# Gift cards

${header}| 1 | Add \`GiftCard\`, with a balance in cents | - | Yes | test/gift-card.test.js |
| 2 | \`shop total\` takes \`--card\` | 1 | No | \`node shop.js total 100 --card 30\` → \`70\` |
| 3 | Move pricing into its own module | 2 | No | baseline: totals |
| 4 | Show the balance at checkout | 1 | No | Pay with a card on staging and read the balance |

## Step 2
Any Markdown.
`

const file = '.tieoff/checks/baselines/totals.json'
/** A recorded baseline, as far as a plan reads it, and the check that names it. */
export const recorded = { [file]: '{"format": 1, "command": ["node", "shop.js", "a b"]}' }
export const totals = {
  kind: 'baseline',
  name: 'totals',
  recording: { file, hash: hashOf(JSON.parse(recorded[file])), commands: ["node shop.js 'a b'"] },
}

export const sampleFiles = { ...blank('.env', 'test/gift-card.test.js'), ...recorded }
