import { execFileSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { adapters } from '../../src/agents/registry.js'
import { withLoginsInStep } from '../../src/sandbox/home/agent-state.js'
import { prepareOpenSpec } from '../../src/sandbox/policy.js'
import { measureSeal } from '../../src/sandbox/seal.js'
import { makeFolder } from './files.js'
import { startModelServer } from './model-server.js'
import { needs, toolsFolder } from './needs.js'

/**
 * An agent's real CLI with a new home, pointed at a new scripted server. `./agents/<name>.ts` describes it:
 *
 * - `program`, and `path` for more folders on PATH, both relative to `.ci/tools`
 * - `model` and `args`, as tieoff is to be given them
 * - `files(url)` for its home, `env(url, home)`, and `isAside(request)` for the server
 * - for an agent outside the registry, `create(options)`, and `agent(program)`, which is what `--agent` takes
 * - `write(path, content)`, `run(command)` and `say(text)`, which each give turns for `server.script`
 *
 * In the result, `program` is absolute and `env` is the whole environment, with the program on its PATH.
 */
export async function agentCli(context, name) {
  needs(context, name)
  const { default: cli } = await import(`./agents/${name}.ts`)
  const server = await startModelServer({ isAside: cli.isAside })
  const home = makeFolder(cli.files(server.url))
  const program = join(toolsFolder, cli.program)
  const own = (cli.path ?? []).map((folder) => join(toolsFolder, folder))
  const PATH = [...own, dirname(program), dirname(process.execPath), '/usr/bin', '/bin'].join(':')
  return { args: [], ...cli, name, server, home, program, env: { PATH, HOME: home, ...cli.env(server.url, home) } }
}

/**
 * The adapter of an `agentCli`, in the real sandbox, on a new repository of `files`.
 * `call(prompt, { conversation, budget, endWhen })` gives `{ reply, events, exits }`. The CLI is ended once
 * `endWhen(events)` holds.
 */
export async function sandboxedAgent(cli, { files = {}, args = [], model = cli.model, sandbox = undefined } = {}) {
  const [workspace, state, scratch] = [makeFolder(files), makeFolder(), makeFolder()]
  execFileSync('git', ['init', '--quiet', workspace])
  const policy = { hidden: [state], tools: [toolsFolder], mentioned: [], allow: [] }
  const store = join(state, 'home')
  mkdirSync(store)
  const box = sandbox ?? (await measuredSandbox(cli.env, policy, state))
  const adapter = adapters.find(({ name }) => name === cli.name) ?? cli
  const options = { program: cli.program, model, args: [...cli.args, ...args] }
  const agent = withEnvironment(cli.env, () => ({ state: adapter.state?.(), ...adapter.create(options) }))
  const access = { write: [workspace, scratch], home: { store, keep: true, agent: { store, state: agent.state } } }
  let round = 0

  async function call(prompt, { conversation = undefined, budget = undefined, endWhen = (_events) => false } = {}) {
    const [events, exits, stop] = [[], [], new AbortController()]
    const watch = setInterval(() => endWhen(events) && stop.abort(), 50)
    async function exec(argv, options = {}) {
      const spec = withEnvironment(cli.env, () => prepareOpenSpec(policy, access))
      const env = { ...cli.env, ...options.env }
      const command = { ...options, argv, cwd: workspace, env, signal: stop.signal, timeoutMs: 150_000 }
      const start = Promise.resolve().then(() => box.run(command, spec))
      exits.push(await withEnvironment(cli.env, () => withLoginsInStep(access.home.agent, () => start)))
      return exits.at(-1)
    }
    const emit = (event) => events.push(event)
    try {
      const reply = await agent.call({
        prompt,
        step: '1',
        round: ++round,
        conversation,
        budget,
        workspace,
        scratch,
        exec,
        emit,
      })
      return { reply, events, exits }
    } finally {
      clearInterval(watch)
    }
  }
  return { workspace, scratch, store, call }
}

/** The sum of the usage events. What none of them tells stays absent. */
export function usageOf(events) {
  const total = {}
  for (const [name, amount] of events.flatMap(({ usage = {} }) => Object.entries(usage))) {
    total[name] = (total[name] ?? 0) + amount
  }
  return total
}

const measured = {}

async function measuredSandbox(env, policy, state) {
  if (!measured.seal) {
    const before = { ...process.env }
    replaceEnvironment(env)
    measured.seal = measureSeal(policy, state, []).finally(() => replaceEnvironment(before))
  }
  return (await measured.seal).sandbox
}

/** The sandbox and the adapters find the home folder through this process's own variables. */
function withEnvironment(env, action) {
  const before = { ...process.env }
  replaceEnvironment(env)
  try {
    return action()
  } finally {
    replaceEnvironment(before)
  }
}

function replaceEnvironment(env) {
  for (const name of Object.keys(process.env)) delete process.env[name]
  Object.assign(process.env, env)
}
