import { join } from 'node:path'
import { z } from 'zod'
import type { AgentState } from '../../../sandbox/index.js'
import type { Adapter, AgentCall, AgentOptions, AgentReply } from '../../agent.js'
import type { CliAdvice } from '../../streams/failures.js'
import { streamJson } from '../../streams/json-lines.js'
import { type RoundRecorder, recordRound } from '../../streams/round-recorder.js'
import { exportSubagentParts, type OpencodePart, part, subagentOf, usageOf } from './parts.js'
import { prepareStartupCleanup } from './startup-files.js'

const advice: CliAdvice = {
  title: 'opencode',
  login: "Run `opencode auth login`, or set the provider's API key.",
  permit: 'Allow `edit` under `permission` in opencode.json, and use an agent other than `plan`.',
  lostConversation: /Session not found/,
}

const error = z.object({
  name: z.string(),
  data: z
    .object({
      message: z.string().optional(),
      statusCode: z.number().optional(),
      responseHeaders: z.object({ 'retry-after': z.string().optional() }).optional(),
    })
    .catch({}),
})
const line = z.object({ sessionID: z.string(), part: part.optional(), error: error.optional() })

// There is no closing event, and work goes on after the stop that ends a compaction.
const settleMs = 10_000

export const opencode: Adapter = {
  name: 'opencode',
  program: 'opencode',
  install: 'npm install --global opencode-ai',
  state: stateFolders,
  create: (options) => ({ resumes: true, call: (call) => run(options, call) }),
}

function stateFolders(): AgentState[] {
  const { XDG_CONFIG_HOME, XDG_DATA_HOME, XDG_STATE_HOME, XDG_CACHE_HOME, OPENCODE_CONFIG_DIR } = process.env
  const folders = [XDG_CACHE_HOME && join(XDG_CACHE_HOME, 'opencode'), OPENCODE_CONFIG_DIR]
  return [
    { path: join(XDG_CONFIG_HOME || '.config', 'opencode') },
    {
      path: join(XDG_DATA_HOME || '.local/share', 'opencode'),
      logins: ['auth.json', 'mcp-auth.json'],
      fresh: ['!bin'],
    },
    { path: join(XDG_STATE_HOME || '.local/state', 'opencode'), fresh: ['!model.json'] },
    ...folders.flatMap((path) => (path ? [{ path }] : [])),
  ]
}

async function run({ program, model, args }: AgentOptions, call: AgentCall): Promise<AgentReply> {
  // Without a title it asks a model for one, and does not report what that used.
  const title = args.some((arg) => arg.startsWith('--title')) ? [] : ['--title', `Step ${call.step}`]
  const argv = [
    ...[program, 'run', '--format', 'json', '--auto'],
    ...(call.conversation ? ['--session', call.conversation] : title),
    ...(model ? ['--model', model] : []),
    ...args,
  ]
  // The user's own database holds earlier conversations.
  const env: Record<string, string> = process.env.OPENCODE_DB ? { OPENCODE_DB: 'opencode.db' } : {}
  const round = recordRound(call, advice)
  const { state } = round
  if (call.conversation && call.hasMoved) {
    // A session goes on in the folder that its database names, and fails if that is gone.
    const folder = `'${call.workspace.replaceAll("'", "''")}'`
    const { code } = await call.exec([program, 'db', `UPDATE session SET directory = ${folder}`], { env })
    if (code !== 0) return round.lostReply
  }
  const removeStartupFiles = call.seenAt ? () => {} : prepareStartupCleanup(call.workspace)
  const started = Date.now()
  const subagents = new Set<string>()
  const edited: string[] = []
  let settling: NodeJS.Timeout | undefined

  const exit = await streamJson(call, { argv, env, input: call.prompt }, line, ({ sessionID, part, error }) => {
    state.conversation = sessionID
    if (error) onError(error, round)
    if (part) {
      onPart(part, round)
      edited.push(...editsOf(part))
      for (const id of subagentOf(part)) subagents.add(id)
    }
    clearTimeout(settling)
    if (state.hasFinished) settling = setTimeout(round.end, settleMs)
  }).finally(() => clearTimeout(settling))

  const hidden = exit.ended ? [] : await exportSubagentParts(call, { program, env }, subagents, started)
  for (const part of hidden) onWork(part, round)
  removeStartupFiles([...edited, ...hidden.flatMap(editsOf)])

  if (state.hasAnswered && !state.failure && exit.code === 0) state.hasFinished = true
  if (state.hasFinished || state.failure) round.end()
  return round.reply(exit)
}

function onError({ name, data }: z.infer<typeof error>, { state }: RoundRecorder): void {
  const wait = data.responseHeaders?.['retry-after'] ?? ''
  const resetAt = new Date(/^[\d.]+$/.test(wait) ? Date.now() + Number(wait) * 1000 : wait)
  const status = name === 'ProviderAuthError' ? 401 : data.statusCode
  const failure = { message: `${name}: ${data.message ?? ''}`, status, ...(+resetAt > Date.now() && { resetAt }) }
  // An error that names the cause is followed by one that does not.
  if (!state.failure || name !== 'UnknownError') state.failure = failure
  state.hasFinished = false
}

function onPart(part: OpencodePart, round: RoundRecorder): void {
  round.state.hasFinished = part.type === 'step-finish' && part.reason === 'stop'
  if (part.type === 'text' && !part.synthetic) round.say(part.text)
  if (part.type === 'step-finish') round.state.failure = undefined
  onWork(part, round)
}

/** What counts whether the agent or a sub-agent did it. */
function onWork(part: OpencodePart, round: RoundRecorder): void {
  round.state.hasAnswered ||= part.type !== 'step-start'
  if (part.type === 'step-finish') round.used(usageOf(part))
  if (part.type !== 'tool') return
  const { input, metadata, error = input.error ?? '' } = part.state
  if (part.tool === 'bash' && input.command) round.ran(input.command, metadata.exit)
  for (const path of editsOf(part)) round.edited(path)
  const isRefusal = /specified a rule|rejected permission|unavailable tool/.test(error)
  if (isRefusal && isEditTool(part.tool === 'invalid' ? input.tool : part.tool)) round.refused(input.filePath)
}

function isEditTool(name = ''): boolean {
  return ['edit', 'write', 'apply_patch'].includes(name)
}

function editsOf(part: OpencodePart): string[] {
  if (part.type !== 'tool' || !isEditTool(part.tool) || part.state.status !== 'completed') return []
  const { input, metadata } = part.state
  return input.filePath ? [input.filePath] : (metadata.files ?? []).map(({ filePath }) => filePath)
}
