// Has a scripted agent work through a small backlog, and photographs the live page as review.png. Build first; it needs Chromium.
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { chromium } from 'playwright-core'
import { findChromium } from '../../dist/qa/browser/chromium.js'

const cartTest = `import { equal } from 'node:assert'
import { test } from 'node:test'
import { total } from '../cart.js'

test('adds up the cart', () => {
  equal(total([1200, 800]), 2000)
})
`
const files = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  'cart.js': 'export const total = (prices) => prices.reduce((sum, price) => sum + price, 0)\n',
  'test/cart.test.js': cartTest,
  'CHAIN.md': `# Checkout

| # | Request | Builds on | Check |
|---|---|---|---|
| 1 | Show prices in euros | | \`node euros.js 1250 \\| grep -x €12.50\` |
| 2 | Charge 490 cents for shipping on orders under 5000 | | |
| 3 | Print a receipt with the total | 2 | \`node receipt.js \\| grep 2490\` |
| 4 | Let gift cards expire | 1 | |
`,
}
const agent = String.raw`case $TIEOFF_STEP.$TIEOFF_ROUND in
1.1) echo 'console.log("€" + process.argv[2] / 100)' > euros.js; echo 'Done. Prices are in euros.' ;;
1.*) echo 'console.log("€" + (process.argv[2] / 100).toFixed(2))' > euros.js; echo 'Done. Prices keep both decimals.' ;;
2.*) printf 'export function total(prices) {\n  const goods = prices.reduce((sum, price) => sum + price, 0)\n  return goods < 5000 ? goods + 490 : goods\n}\n' > cart.js
  sed 's/2000/2490/' test/cart.test.js > edited && mv edited test/cart.test.js
  echo 'Done. The cart in the old test is under 5000, so its total now includes shipping.' ;;
3.*) printf 'import { total } from "./cart.js"\nconsole.log("Total: " + total([1200, 800]))\n' > receipt.js; echo 'Done.' ;;
4.*) echo 'QUESTION: Does a card expire a year after it was bought, or a year after it was last used?' ;;
esac`

const here = (path) => fileURLToPath(new URL(path, import.meta.url))
const main = here('../../dist/cli/main.js')
const folder = mkdtempSync(join(tmpdir(), 'tieoff-picture-'))
const cwd = join(folder, 'shop')
const env = { PATH: process.env.PATH, HOME: join(folder, 'home'), TIEOFF_HOME: join(folder, 'state') }
const git = (...args) =>
  execFileSync('git', ['-c', 'user.name=Shop', '-c', 'user.email=shop@example.com', ...args], { cwd, env })

async function photograph(url) {
  const browser = await chromium.launch({ executablePath: findChromium() })
  try {
    const page = await browser.newPage({ viewport: { width: 1100, height: 1400 } })
    await page.goto(url)
    await page.addStyleTag({ content: '.keys { display: none }' })
    const { y, height } = await page.locator('[aria-labelledby=chain]').boundingBox()
    await page.screenshot({ path: here('review.png'), clip: { x: 0, y: 0, width: 1100, height: y + height + 20 } })
  } finally {
    await browser.close()
  }
}

let server
try {
  for (const [path, text] of Object.entries({ ...files, 'scripted-agent.sh': agent })) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true })
    writeFileSync(join(cwd, path), text)
  }
  git('init', '--quiet', '--initial-branch=main')
  git('add', '.')
  git('commit', '--quiet', '--message=Start')
  spawnSync(process.execPath, [main, 'run', '--agent-cmd', 'sh scripted-agent.sh'], { cwd, env, stdio: 'inherit' })
  server = spawn(process.execPath, [main, 'review', '--no-open'], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] })
  const [output] = await once(server.stdout, 'data')
  await photograph(/http:\S+/.exec(output)[0])
} finally {
  server?.kill()
  rmSync(folder, { recursive: true, force: true })
}
