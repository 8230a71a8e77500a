import { readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { usageOf } from '../support/agent-cli.js'
import { makeFolder, writeFiles } from '../support/files.js'

/**
 * Plays to an agent what its real CLI did against the scripted server. A recording is the lines that the CLI printed,
 * with a `$file` line for each file that it saved and an `$exit` line for each time that it exited.
 * `change` may alter the recording's text first, and `before` runs as the CLI starts.
 */
export async function play(agent, recording, given = {}) {
  const { workspace = makeFolder(), scratch = makeFolder(), change = (text) => text, conversation, ended } = given
  const text = readFileSync(new URL(`recorded/${recording}.jsonl`, import.meta.url), 'utf8')
  const lines = change(text).replaceAll('/workspace', workspace).trim().split('\n')
  const round = { events: [], runs: [], requests: [], scratch }

  async function exec(argv, { input, env, onOutput }) {
    round.runs.push({ argv, input, env })
    given.before?.()
    const requests = input?.pipe && createInterface({ input })[Symbol.asyncIterator]()
    let stdout = ''
    for (let line = lines.shift(); line !== undefined; line = lines.shift()) {
      const json = line.startsWith('{') ? JSON.parse(line) : {}
      if ('$exit' in json) return { code: json.$exit, stdout, stderr: json.stderr }
      if (json.$file) {
        const id = argv[argv.indexOf('--resume') + 1].replaceAll('-', '')
        writeFiles(scratch, { [json.$file.replace('ID', id)]: JSON.stringify(json.json) })
        continue
      }
      stdout += `${line}\n`
      if (json.jsonrpc) await untilAsked(requests)
      onOutput(line.slice(0, 20), 'stdout')
      onOutput(`${line.slice(20)}\n`, 'stdout')
      if (json.jsonrpc && !json.method) round.isAsked = false
    }
    return { code: 137, ended, stdout, stderr: given.stderr ?? '' }
  }

  /** An ACP agent speaks only while it has a request to answer. */
  async function untilAsked(requests) {
    while (!round.isAsked) {
      round.requests.push(JSON.parse((await requests.next()).value))
      round.isAsked = 'method' in round.requests.at(-1)
    }
  }

  const emit = (event) => round.events.push(event)
  const reply = await agent.call({
    prompt: 'A request',
    step: '1',
    round: 1,
    conversation,
    workspace,
    scratch,
    exec,
    emit,
  })
  return { ...round, reply, usage: usageOf(round.events), told: round.events.filter(({ type }) => type !== 'usage') }
}

/** As `change`: the recording up to the first line that matches, as if the CLI had been ended there. */
export const upTo = (pattern) => (text) => text.slice(0, text.lastIndexOf('\n', text.search(pattern)) + 1)
