import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { run } from '../../dist/index.js'
import { costOf } from '../../dist/store/journal/usage.js'

const requestFor = (
  url,
  { requirements, login },
) => `Find the bugs of the web app at ${url}, as a tester would: in a browser.
${login ? `Log in as ${login.user} with the password ${login.password}.` : ''}

${requirements}

Write bugs.json: a list of {"title", "expected", "actual", "steps"}, one for each bug that you are sure of. False and repeated reports count against you.`

/** Has a coding agent look for bugs, as the one step of a run in an empty repository. */
export async function askAgent(url, app, { flags, prices, timeoutMs }) {
  const cwd = mkdtempSync(join(tmpdir(), 'tieoff-qa-agent-'))
  const git = (...words) => execFileSync('git', words, { cwd, encoding: 'utf8', stdio: 'pipe' })
  try {
    const table = '| # | Request |\n|---|---|\n| 1 | Test a web app |'
    const settings = `suite: none\nrepairs: 0\ntimeout: ${timeoutMs}ms`
    writeFileSync(join(cwd, 'CHAIN.md'), `---\n${settings}\n---\n${table}\n\n## Step 1\n${requestFor(url, app)}\n`)
    writeFileSync(join(cwd, 'bugs.json'), '[]\n')
    git('init', '-q')
    git('add', '.')
    git('-c', 'user.name=tieoff', '-c', 'user.email=tieoff@example.invalid', 'commit', '-qm', 'Start')
    const summary = await run({ cwd, agent: flags.agent, agentCmd: flags['agent-cmd'], model: flags.model?.[0] })
    if (summary.error) throw new Error(summary.error)
    const reports = summary.steps[0].commit ? JSON.parse(git('show', `${summary.steps[0].commit}:bugs.json`)) : []
    const usage = Object.fromEntries(Object.entries(summary.usage).filter(([, amount]) => amount !== null))
    const findings = reports.map(({ title, expected, actual }) => ({ title, expected, actual }))
    return { outcome: findings.length > 0 ? 'failed' : 'passed', findings, cost: costOf(usage, prices) }
  } finally {
    rmSync(cwd, { recursive: true, force: true })
  }
}
