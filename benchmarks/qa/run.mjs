// Scores browser QA on apps with planted bugs, and on their clean twins.
//
//   node benchmarks/qa/run.mjs OUT [--app NAME]… [--model PROVIDER/MODEL]… [--prices IN,OUT]
//   node benchmarks/qa/run.mjs OUT --agent NAME | --agent-cmd COMMAND [--model MODEL] [--prices IN,OUT]
//
// The second form scores a coding agent that gets the same address and requirements, and looks on its own.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { qa, replay } from '../../dist/qa/qa.js'
import { parseDuration } from '../../dist/support/duration.js'
import { askAgent } from './agent.mjs'
import { serve } from './serve.mjs'

const text = { type: 'string' }
const texts = { type: 'string', multiple: true }
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { app: texts, model: texts, agent: text, 'agent-cmd': text, prices: text, timeout: text },
})
const [out] = positionals
if (!out) throw new Error('Name a folder for the results.')
const [input, output] = flags.prices?.split(',').map(Number) ?? []
const prices = flags.prices && { input, output, cacheRead: input, cacheWrite: input }
const timeoutMs = parseDuration(flags.timeout ?? '10m')
const isAgent = Boolean(flags.agent ?? flags['agent-cmd'])
const canJudge = isAgent || Boolean(flags.model)

async function serving(app, bugs, use) {
  const server = await serve(app, bugs)
  return use(server.url).finally(server.close)
}

/** One look at one copy of an app: the bugs reported, the minutes taken and the dollars spent. */
function look(app, bugs, folder) {
  return serving(app, bugs, async (url) => {
    const start = Date.now()
    const { requirements, login } = app
    const { findings, cost, outcome } = isAgent
      ? await askAgent(url, app, { flags, prices, timeoutMs })
      : await qa(url, { ...login, requirements, models: flags.model, prices, timeoutMs, out: folder }).then(
          ({ result }) => ({
            outcome: result.outcome,
            findings: result.findings.filter(({ confirmed }) => confirmed),
            cost: result.usage ? result.usage.cost : 0,
          }),
        )
    return { findings, cost, outcome, minutes: (Date.now() - start) / 60_000 }
  })
}

/** A report is of a bug if its words fit. A replay must also fail on a new copy with only that bug, and not on the twin. */
async function bugOf(app, finding) {
  const words = [finding.title, finding.expected, finding.actual].join('\n')
  const shows = (bugs) =>
    serving(app, bugs, async (url) => (await replay(finding.replay, url, app.login)).outcome === 'reproduced')
  for (const bug of app.bugs.filter(({ sign }) => sign.test(words))) {
    if (!finding.replay || ((await shows([bug.id])) && !(await shows([])))) return bug.id
  }
  return undefined
}

async function score(name) {
  const app = await import(`./apps/${name}.mjs`)
  const buggy = await look(
    app,
    app.bugs.map(({ id }) => id),
    join(out, name),
  )
  const twin = await look(app, [], join(out, `${name}-twin`))
  const matches = []
  for (const finding of buggy.findings) matches.push(await bugOf(app, finding))
  const tally = (bugs) => ({ planted: bugs.length, found: bugs.filter(({ id }) => matches.includes(id)).length })
  return {
    app: name,
    plain: tally(app.bugs.filter(({ needsRequirements }) => !needsRequirements)),
    byRequirements: tally(app.bugs.filter(({ needsRequirements }) => needsRequirements)),
    reports: buggy.findings.length + twin.findings.length,
    rightReports: matches.filter(Boolean).length,
    missed: app.bugs
      .filter(({ id, needsRequirements }) => !matches.includes(id) && (canJudge || !needsRequirements))
      .map(({ id }) => id),
    unmatched: buggy.findings.filter((_, index) => !matches[index]).map(({ title }) => title),
    onTwin: twin.findings.map(({ title }) => title),
    twinOutcome: twin.outcome,
    minutes: buggy.minutes,
    cost: buggy.cost ?? null,
  }
}

function line(name, scores) {
  const sum = (pick) => scores.reduce((total, one) => total + pick(one), 0)
  const share = (part, whole) => `${sum(part)}/${sum(whole)}`
  const found = sum(({ plain, byRequirements }) => plain.found + byRequirements.found)
  const perDollar = scores.some(({ cost }) => cost === null)
    ? 'unknown'
    : sum(({ cost }) => cost)
      ? (found / sum(({ cost }) => cost)).toFixed(1)
      : 'no cost'
  const cells = [
    share(
      ({ plain }) => plain.found,
      ({ plain }) => plain.planted,
    ),
    share(
      ({ byRequirements }) => byRequirements.found,
      ({ byRequirements }) => byRequirements.planted,
    ),
    share(
      ({ rightReports }) => rightReports,
      ({ reports }) => reports,
    ),
    sum(({ onTwin }) => onTwin.length),
    (found / sum(({ minutes }) => minutes)).toFixed(1),
    perDollar,
  ]
  return `| ${name} | ${cells.join(' | ')} |`
}

mkdirSync(out, { recursive: true })
console.log(
  '| App | Recall, no requirements needed | Recall, requirements needed | Precision | On the twin | Bugs a minute | Bugs a dollar |',
)
console.log('|---|---|---|---|---|---|---|')
const scores = []
for (const name of flags.app ?? readdirSync(new URL('apps', import.meta.url)).map((file) => file.replace('.mjs', ''))) {
  scores.push(await score(name))
  console.log(line(name, scores.slice(-1)))
  writeFileSync(join(out, 'scores.json'), `${JSON.stringify({ format: 1, flags, scores }, null, 2)}\n`)
}
console.log(line('all', scores))
for (const { app, missed, unmatched, onTwin } of scores) {
  for (const [what, list] of Object.entries({ missed, unmatched, 'on the twin': onTwin }))
    if (list.length > 0) console.log(`${app}, ${what}: ${list.join('; ')}`)
}
