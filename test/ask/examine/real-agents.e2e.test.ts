import { expect, test } from 'vitest'
import { agentCli } from '../../support/agent-cli.js'
import { failures } from '../../support/model-server.js'
import { needs } from '../../support/needs.js'
import { makeRepo, nodeProject, plan } from '../../support/repo.js'

const slow = { timeout: 300_000 }
const everyAgent = ['claude', 'codex', 'pi', 'opencode', 'gemini', 'mini-swe-agent', 'openhands', 'acp']
const question = { text: 'Which?', command: 'js lib.js: one', options: ['1', '2'] }

async function withExaminer(context, name, rows) {
  needs(context, 'bubblewrap')
  const cli = await agentCli(context, name)
  const repo = makeRepo({ ...nodeProject, 'CHAIN.md': plan(rows) })
  for (const variable of Object.keys(repo.env)) if (variable !== 'TIEOFF_HOME') delete repo.env[variable]
  Object.assign(repo.env, cli.env)
  const agent = ['--agent', cli.agent?.(cli.program) ?? name, '--model', cli.model]
  return { cli, repo, ask: (...flags) => repo.tieoff('ask', ...agent, ...flags, '--', ...cli.args) }
}

test.for(process.env.TIEOFF_THOROUGH ? everyAgent : ['claude', 'codex'])(
  '%s examines a step in the sandbox, and mends its file after one follow-up',
  slow,
  async (name, context) => {
    const { cli, repo, ask } = await withExaminer(context, name, [
      ['Change `one`', '-', 'No', '`echo sealed` → `sealed`'],
    ])
    cli.server.script(
      cli.run(`cat ${repo.root}/CHAIN.md; echo "role=$TIEOFF_ROLE step=$TIEOFF_STEP"`),
      cli.say('I have one question.'),
      cli.write('examiner.json', JSON.stringify({ questions: [question], probes: [] })),
      cli.say('Written.'),
    )
    const asked = await ask()
    expect(asked, asked.stderr).toMatchObject({ exitCode: 3, questions: [{ ...question, today: '1' }] })
    const seen = cli.server.requests.map(({ text }) => text).join()
    expect(seen).toContain('role=examiner step=1')
    expect(seen).toContain('Your answer could not be used: there is no examiner.json')
    expect(seen).not.toContain('echo sealed')
    expect(asked.usage.output).toBe(cli.server.usage.output)
  },
)

test('a bad login is met once, and not again for every step', slow, async (context) => {
  const { cli, ask } = await withExaminer(context, 'claude', [['First'], ['Second']])
  cli.server.script({ ...failures[401], repeat: true })
  const message = expect.stringMatching(/log ?in/i)
  expect(await ask('--jobs', '1')).toMatchObject({ exitCode: 4, unexamined: [{ message }, { message }] })
  expect(cli.server.requests.map(({ text }) => text).join()).not.toContain('Step 2: the one that you examine')
})
