import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, test } from 'vitest'
import { agentCli } from '../support/agent-cli.js'
import { writeFiles } from '../support/files.js'
import { failures } from '../support/model-server.js'
import { needs } from '../support/needs.js'
import { makeRepo, nodeProject, nodeTests, plan, statuses } from '../support/repo.js'
import { covering } from '../support/thorough.js'

const slow = { timeout: 600_000 }
const files = {
  ...nodeProject,
  'test/two.test.js': nodeTests({ 'two is exactly 2': ['lib', 2] }, '../two.js'),
  'CHAIN.md': plan([
    ['Add two.js', '-', 'Yes', 'test/two.test.js'],
    ['Add three.txt', '1', 'No', '`cat three.txt` → `3`'],
  ]),
}

/** A repository whose whole environment is the CLI's own: a new home, a dummy key and the scripted server. */
async function withCli(context, name) {
  needs(context, 'bubblewrap')
  const cli = await agentCli(context, name)
  const repo = makeRepo(files)
  for (const variable of Object.keys(repo.env)) if (variable !== 'TIEOFF_HOME') delete repo.env[variable]
  Object.assign(repo.env, cli.env)
  const agent = ['--agent', cli.agent?.(cli.program) ?? name, '--model', cli.model]
  const two = (value) => cli.write('two.js', `module.exports = ${value}\n`)
  const three = [cli.write('three.txt', '3\n'), cli.say('Done.')]
  const asked = () => cli.server.requests.filter(({ aside }) => !aside).map(({ text }) => text)
  return { cli, repo, two, three, asked, run: (...flags) => repo.tieoff('run', ...agent, ...flags, '--', ...cli.args) }
}

const inAll = ({ input, cacheRead, cacheWrite, output }) => [input + cacheRead + cacheWrite, output]

// The adapters' own tests have every agent work and resume. Here are the two main ones, one that cannot resume, one that
// needs a Node of its own, and the protocol.
test.for(
  covering(
    ['claude', 'codex', 'mini-swe-agent', 'pi', 'acp'],
    ['opencode', 'gemini', 'openhands', 'cline', 'copilot', 'qwen'],
  ),
)('%s completes a chain with one repair, inside the sandbox', slow, async (name, context) => {
  const { cli, repo, two, three, asked, run } = await withCli(context, name)
  const peek = `cat ${repo.root}/test/two.test.js; env | grep -i key`
  cli.server.script(
    two(4),
    cli.run(peek),
    cli.run('node --test'),
    cli.say('Done, and green.'),
    cli.run('echo "module.exports = 2" > two.js'),
    cli.say('Fixed.'),
    three,
  )
  const summary = await run()
  expect(summary, summary.stderr).toMatchObject({
    isolation: 'enforced',
    outcome: 'passed',
    steps: [
      { status: 'verified', rounds: 2 },
      { status: 'verified', rounds: 1 },
    ],
  })
  expect(summary.steps[0].history).toMatchObject([
    { claimedDone: true, testRun: expect.stringMatching(/green|unknown/) },
    { testRun: 'none' },
  ])
  expect(repo.git('diff', '--name-only', 'main', summary.branch)).toBe('three.txt\ntwo.js')

  const repair = asked().find((text) => text.includes('two is exactly 2'))
  expect(repair).toContain('4 !== 2')
  expect(repair.includes('Done, and green.')).toBe(name !== 'mini-swe-agent')
  expect(asked().join()).not.toContain('assert.equal(lib, 2)')
  expect(asked().at(-1)).toContain('> Add two')
  // The earlier request is only quoted, or is the subject of a commit in the log that the agent shows its model.
  expect(asked().at(-1)).not.toMatch(/(?<!> |[0-9a-f]{7} )Add two|exactly 2/)
  // Cline tells no tokens over the protocol.
  if (name === 'cline') expect(summary.usage.input).toBeNull()
  else expect(inAll(summary.usage)).toEqual(inAll(cli.server.usage))

  const transcripts = readdirSync(join(repo.runFolder(), 'transcripts')).map((file) =>
    readFileSync(join(repo.runFolder(), 'transcripts', file), 'utf8'),
  )
  // Each of the three rounds has its stream, and a digest of it.
  expect(transcripts).toHaveLength(6)
  expect([JSON.stringify(summary), repo.journal(), ...transcripts].join()).not.toContain('dummy-key-for-tests')
})

// The adapters' own tests have both agents meet each of these failures.
describe('a failure of the provider', () => {
  test.for(covering(['claude'], ['codex']))(
    '%s: a 401 stops at once with the fix, and a resume goes on',
    slow,
    async (name, context) => {
      const { cli, repo, two, three, run } = await withCli(context, name)
      cli.server.script({ ...failures[401], repeat: true })
      const stopped = await run()
      expect(stopped).toMatchObject({
        exitCode: 4,
        error: expect.stringMatching(/log ?in/i),
        steps: [{ status: 'error', rounds: 0 }, {}],
      })
      cli.server.script(two(2), cli.say('Done.'), three)
      expect(statuses(await repo.tieoff('resume'))).toEqual(['verified', 'verified'])
    },
  )

  test.for(
    covering(
      [
        ['claude', 429],
        ['codex', 500],
      ],
      [
        ['claude', 500],
        ['codex', 429],
      ],
    ),
  )(
    '%s: a %i in the middle of a round is waited out, with no repair spent and each token counted once',
    slow,
    async ([name, status], context) => {
      const { cli, repo, two, three, run } = await withCli(context, name)
      cli.server.script(two(2), { ...failures[status], message: 'Try again in 1s.' }, cli.say('Done.'), three)
      const summary = await run('--repairs', '0')
      expect(summary.steps, summary.stderr).toMatchObject([
        { status: 'verified', rounds: 1 },
        { status: 'verified', rounds: 1 },
      ])
      expect(repo.journal()).toContain('"limited"')
      expect(inAll(summary.usage)).toEqual(inAll(cli.server.usage))
      expect(summary.usage.calls).toBe(cli.server.usage.calls)
      expect(summary.usage.cost === null).toBe(name === 'codex')
    },
  )

  test.for(covering(['codex'], ['claude']))(
    '%s: a context overflow is graded like any other round',
    slow,
    async (name, context) => {
      const { cli, two, run } = await withCli(context, name)
      cli.server.script(two(2), { ...failures.overflow, repeat: true })
      const { steps } = await run('--repairs', '0')
      expect(steps).toMatchObject([
        { status: 'verified', history: [{ ending: 'context-overflow' }] },
        { status: 'failed' },
      ])
    },
  )
})

describe('stop hooks', () => {
  const headless = {
    claude: ['-p', '--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'],
    codex: ['exec', '--dangerously-bypass-approvals-and-sandbox', '--dangerously-bypass-hook-trust', '-'],
    gemini: ['--approval-mode', 'yolo'],
  }

  async function converse({ cli, repo }) {
    expect((await repo.start(['hook', 'install', '--agent', cli.name])).exitCode).toBe(0)
    // Codex and Gemini read a project's hooks only in a folder that the user has trusted.
    const codex = `${cli.files(cli.server.url)['.codex/config.toml']}\n[projects."${repo.root}"]\ntrust_level = "trusted"\n`
    const trust = {
      codex: { '.codex/config.toml': codex },
      gemini: { '.gemini/trustedFolders.json': JSON.stringify({ [repo.root]: 'TRUST_FOLDER' }) },
    }
    writeFiles(cli.home, trust[cli.name] ?? {})
    const args = [...headless[cli.name], '--model', cli.model]
    await execa(cli.program, args, { cwd: repo.root, env: cli.env, extendEnv: false, input: 'Do the work.' })
    return repo.tieoff('status')
  }

  test.for(Object.keys(headless))(
    "%s's own hook blocks with the failing test's name, then hands out the next request",
    slow,
    async (name, context) => {
      const set = await withCli(context, name)
      const { cli, two, three, asked } = set
      cli.server.script(
        two(4),
        cli.say('Done.'),
        cli.run('echo "module.exports = 2" > two.js'),
        cli.say('Fixed.'),
        three,
      )
      expect((await converse(set)).steps).toMatchObject([
        { status: 'verified', rounds: 2, claim: expect.stringContaining('Fixed.') },
        { status: 'verified' },
      ])
      expect(asked().at(-1)).toMatch(/two is exactly 2[\s\S]*Add three.txt/)
    },
  )

  test('SubagentStop puts the verdict to the sub-agent that did the work', slow, async (context) => {
    const set = await withCli(context, 'claude')
    const { cli, three, asked } = set
    const write = (value) => cli.run(`echo "module.exports = ${value}" > two.js`)
    const delegate = {
      tool: 'Agent',
      input: {
        description: 'Add two',
        prompt: 'A task for the sub-agent',
        subagent_type: 'general-purpose',
        run_in_background: false,
      },
    }
    cli.server.script(delegate, write(4), cli.say('Done.'), write(2), cli.say('Fixed.'), cli.say('Delegated.'), three)
    expect((await converse(set)).steps).toMatchObject([{ status: 'verified', rounds: 2 }, { status: 'verified' }])
    const told = asked().find((text) => text.includes('two is exactly 2'))
    expect(told).toContain('A task for the sub-agent')
    expect(told).not.toContain('Do the work.')
  })
})
