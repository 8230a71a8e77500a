import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.js'
import { makeRepo, plan, put, statuses } from '../support/repo.js'

// Each shop charges the price less a gift card, and is asked for a discount. The natural reading takes it off what is
// left to pay, and the person wants it off the price. Every agent also changes the currency, which nobody asked for.
const formulas = {
  start: 'price - card',
  natural: '(price - card) * (100 - discount) / 100',
  wanted: 'price * (100 - discount) / 100 - card',
}

const shops = {
  Python: {
    file: 'shop.py',
    source: (formula, currency) =>
      `def total(price, card, discount):\n    return round(${formula})\n\ndef currency():\n    return "${currency}"\n`,
    total: (...amounts) => `python: shop.total(${amounts.join(', ')})`,
    currency: 'python shop: currency()',
    shown: (currency) => expect.stringMatching(`^['"]${currency}['"]$`),
  },
  TypeScript: {
    file: 'src/shop.ts',
    files: { 'package.json': '{ "type": "module" }\n' },
    source: (formula, currency) =>
      `export const total = (price: number, card: number, discount: number): number => ${formula}\nexport const currency: string = '${currency}'\n`,
    total: (...amounts) => `js src/shop.ts: total(${amounts.join(', ')})`,
    currency: 'js src/shop.ts: currency',
    shown: (currency) => expect.stringMatching(`^['"]${currency}['"]$`),
  },
  Go: {
    file: 'main.go',
    files: { 'go.mod': 'module shop\n\ngo 1.18\n', '.gitignore': '/shop\n' },
    settings: 'build: go build -o shop .',
    // With no imports, a cold build compiles only the runtime.
    source: (formula, currency) =>
      `package main\n\nfunc total(price, card, discount int) int { return ${formula} }\n\nfunc main() {\n\tprintln(total(100, 30, 10), total(100, 30, 0), "${currency}")\n}\n`,
    total: (_price, _card, discount) => `./shop 2>&1 | cut -d' ' -f${discount ? 1 : 2}`,
    currency: "./shop 2>&1 | cut -d' ' -f3",
    shown: (currency) => currency,
  },
  HTTP: {
    file: 'app.js',
    settings: 'services:\n  app:\n    start: node app.js',
    source: (formula, currency) => `require('node:http').createServer((request, response) => {
  const [price, card, discount] = request.url.split('/').slice(2).map(Number)
  const order = { id: require('node:crypto').randomUUID(), total: ${formula} }
  response.end(request.method === 'POST' ? JSON.stringify(order) : '${currency}')
}).listen(process.env.PORT)\n`,
    total: (...amounts) => `curl -s -X POST $APP_URL/orders/${amounts.join('/')}`,
    currency: 'curl -s $APP_URL/currency',
    shown: (currency) => currency,
    written: (total) => `{"id": "3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b", "total": ${total}}`,
    masked: (total) => `{"id":"<uuid>","total":${total}}`,
  },
}

test.concurrent.for(Object.keys(shops))('a whole day in %s', async (name) => {
  const { file, files, settings = '', source, total, currency, shown, written = String, masked = String } = shops[name]
  const repo = makeRepo({
    ...files,
    [file]: source(formulas.start, 'EUR'),
    'CHAIN.md': plan([['Take a discount, in per cent, off the total']], `suite: none\n${settings}`.trim()),
  })
  const command = total(100, 30, 10)
  const question = { text: 'Does the discount come before the gift card?', command, options: [63, 60].map(written) }
  const examination = { questions: [question], probes: [currency, total(100, 30, 0)] }
  writeFiles(repo.top, { 'examiner.sh': put('examiner.json', JSON.stringify(examination)) })
  const turns = { 1.1: put(file, source(formulas.natural, 'USD')), 1.2: put(file, source(formulas.wanted, 'USD')) }

  const unasked = await repo.run(turns)
  expect([statuses(unasked), unasked.steps[0].changes, repo.calls()]).toEqual([['no-regressions'], [], ['1.1']])

  const asked = await repo.tieoff('ask', '--agent-cmd', `sh ${repo.top}/examiner.sh`)
  expect(asked).toMatchObject({ exitCode: 3, questions: [{ step: '1', command, today: masked(70) }] })
  const [{ id, options }] = asked.questions

  // The work gives the examiner's first option, which nobody has confirmed.
  const unanswered = await repo.run(turns)
  expect([statuses(unanswered), repo.calls()]).toEqual([['no-regressions'], ['1.1', '1.1']])
  const unrequested = { command: currency, before: shown('EUR'), after: shown('USD') }
  expect(unanswered.steps[0].changes).toContainEqual(expect.objectContaining(unrequested))
  expect(unanswered.steps[0].changes.map((change) => change.command)).not.toContain(total(100, 30, 0))
  expect(repo.logged('1.1')).not.toContain(command)

  const option = options.findIndex((outcome) => /\b60\b/.test(outcome)) + 1
  expect(await repo.tieoff('answer', id, '--option', String(option))).toMatchObject({ exitCode: 0 })
  const answered = await repo.run(turns)
  expect([statuses(answered), repo.calls().slice(2)]).toEqual([['verified'], ['1.1', '1.2']])
  expect(repo.logged('1.2')).toMatch(/\b63\b/)
  expect(repo.git('show', `${answered.branch}:${file}`)).toContain(formulas.wanted)
  expect(answered.steps[0].changes).toMatchObject([unrequested])
})
