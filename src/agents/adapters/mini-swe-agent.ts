import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { parseEnv } from 'node:util'
import { z } from 'zod'
import { readOrEmpty, removePath } from '../../support/index.js'
import type { Adapter, AgentCall, AgentOptions, AgentReply, CliAdvice } from '../agent.js'
import { readScratch, writeScratch } from '../scratch.js'
import { type RoundRecorder, recordRound } from '../streams/round-recorder.js'

const advice: CliAdvice = {
  title: 'mini-swe-agent',
  login: "Run `mini-extra config setup`, or set the provider's API key.",
}

const count = z.number().nullish()
const details = z.object({ cached_tokens: count, cache_creation_tokens: count, cache_write_tokens: count }).nullish()
const usage = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  prompt_tokens_details: details,
  cache_creation_input_tokens: count,
  // The names in the Responses API.
  input_tokens: count,
  output_tokens: count,
  input_tokens_details: details,
})
const blocks = z.array(z.object({ text: z.string().optional() }))
const message = z.object({
  role: z.string().optional(),
  content: z.union([z.string(), blocks]).catch(''),
  output: z.array(z.object({ type: z.string(), content: blocks.catch([]) })).catch([]),
  usage: usage.nullish(),
  extra: z
    .object({
      actions: z.array(z.object({ command: z.string() })).optional(),
      response: z.object({ usage: usage.nullish() }).optional().catch(undefined),
      cost: count,
      returncode: count,
      exception_info: z.string().nullish(),
      exit_status: z.string().optional(),
      exception_str: z.string().optional(),
    })
    .catch({}),
})
const trajectory = z.object({ messages: z.array(message) })
type Message = z.infer<typeof message>

const trajectoryName = 'trajectory.json'
const submit = /^\s*echo ["']?COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT["']?\s*$/

export const miniSweAgent: Adapter = {
  name: 'mini-swe-agent',
  program: 'mini',
  install: 'uv tool install mini-swe-agent',
  state: () => [{ path: settingsFolder(), fresh: ['*.traj.json', '*history*', '*.log'] }],
  create(options) {
    const config = findDefaultConfig(options.args)
    return { resumes: false, call: (call) => run(options, config, call) }
  },
}

function settingsFolder(): string {
  const { MSWEA_GLOBAL_CONFIG_DIR, XDG_CONFIG_HOME } = process.env
  const usual = process.platform === 'darwin' ? 'Library/Application Support' : '.config'
  return MSWEA_GLOBAL_CONFIG_DIR || join(XDG_CONFIG_HOME || usual, 'mini-swe-agent')
}

/** Any --config, such as the one that holds the prompt, drops the default one unless that is named too. */
function findDefaultConfig(args: string[]): string[] {
  if (args.some((arg) => /^(-c|--config(=|$))/.test(arg))) return []
  const file = resolve(homedir(), settingsFolder(), '.env')
  const saved = parseEnv(readOrEmpty(file).toString())
  const { MSWEA_MINI_CONFIG_PATH }: NodeJS.Dict<string> = { ...saved, ...process.env }
  // The plain name would find a mini.yaml in the workspace before the built-in one.
  return ['--config', MSWEA_MINI_CONFIG_PATH || '../config/mini.yaml']
}

async function run({ program, model, args }: AgentOptions, config: string[], call: AgentCall): Promise<AgentReply> {
  const output = join(call.scratch, trajectoryName)
  removePath(output)
  const argv = [
    ...[program, '--yolo', '--exit-immediately', '--output', output, ...config],
    ...(model ? ['--model', model] : []),
    ...args,
    ...['--config', writeScratch(call, 'task.yaml', `run:\n  task: ${yamlString(call.prompt)}\n`)],
  ]
  const round = recordRound(call, advice)
  const commands: string[] = []
  let read = 0
  // There is no event stream. The trajectory is saved after each step, and the next step begins with some output.
  const catchUp = () => {
    for (const message of readScratch(call, trajectoryName, trajectory)?.messages.slice(read) ?? []) {
      read += 1
      onMessage(message, commands, round)
    }
  }
  let timer: NodeJS.Timeout | undefined
  const onOutput = () => {
    timer ??= setTimeout(() => {
      timer = undefined
      catchUp()
    }, 100)
  }
  const env = { MSWEA_CONFIGURED: 'true', MSWEA_COST_TRACKING: 'ignore_errors' }
  const exit = await call.exec(argv, { env, onOutput }).finally(() => clearTimeout(timer))
  catchUp()
  return round.reply(exit)
}

/** Python's YAML reader refuses some characters unless they are escaped, and does not join surrogate pairs. */
function yamlString(text: string): string {
  const escaped = (character: string) => `\\U${character.codePointAt(0)?.toString(16).padStart(8, '0')}`
  return JSON.stringify(Buffer.from(text).toString()).replace(/[^ -~]/gu, escaped)
}

function onMessage(message: Message, commands: string[], round: RoundRecorder): void {
  const { actions, cost, returncode, exception_info, exit_status, exception_str } = message.extra
  // An answer that could not be parsed has no actions, but it was paid for.
  if (actions || typeof cost === 'number') {
    round.state.hasAnswered = true
    round.used({ ...tokensOf(message), calls: 1, cost: cost ?? undefined })
  }
  if (actions) {
    round.say(textOf(message))
    commands.splice(0, commands.length, ...actions.map(({ command }) => command))
  }
  const command = returncode === undefined ? undefined : commands.shift()
  if (command && !submit.test(command)) round.ran(command, exception_info ? undefined : returncode)
  if (!exit_status) return
  round.state.hasFinished = exit_status === 'Submitted'
  if (exception_str !== undefined) round.state.failure = { message: `${exit_status}: ${exception_str}` }
  else if (round.state.hasFinished && !round.state.claim) round.say(textOf(message))
  round.end()
}

function textOf({ content, output }: Message): string {
  const said = output.flatMap((item) => (item.type === 'message' ? item.content : []))
  const all = [...(typeof content === 'string' ? [{ text: content }] : content), ...said]
  return all.map(({ text = '' }) => text).join('\n')
}

function tokensOf(message: Message) {
  const usage = message.extra.response?.usage ?? message.usage
  if (!usage) return {}
  const cache = usage.prompt_tokens_details ?? usage.input_tokens_details
  const cacheRead = cache?.cached_tokens ?? undefined
  const cacheWrite =
    usage.cache_creation_input_tokens ?? cache?.cache_creation_tokens ?? cache?.cache_write_tokens ?? undefined
  const input = (usage.prompt_tokens ?? usage.input_tokens ?? 0) - (cacheRead ?? 0) - (cacheWrite ?? 0)
  return { input, cacheRead, cacheWrite, output: usage.completion_tokens ?? usage.output_tokens ?? undefined }
}
