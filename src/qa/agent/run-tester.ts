import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { Agent, AgentReply } from '../../agents/index.js'
import { callWithWatchdog, takeConsultingFolder, type Workspace } from '../../engine/index.js'
import {
  inheritedEnvironment,
  prepareOpenSpec,
  type Sandbox,
  type SandboxPolicy,
  searchPath,
  withLoginsInStep,
} from '../../sandbox/index.js'
import type { SecretMask, Usage } from '../../store/index.js'
import { assetPath, removePath, typedCommand, writeJson } from '../../support/index.js'
import type { ModelQuestion, Tools } from '../models/testers.js'
import { agentPrompt, commandName, mcpConfigName } from './tool-guide.js'

export interface SandboxedTester {
  agent: Agent
  sandbox: Sandbox
  policy: SandboxPolicy
  mask: SecretMask
  /** The agent finds it in `TIEOFF_STEP`. */
  step: string
}

export interface TesterRun {
  question: ModelQuestion<Tools>
  /** Where its tools are served. */
  url: string
  /** The dollars left, for an agent that can stop itself. */
  budget?: number
  signal: AbortSignal
  onUsage(usage: Usage): void
}

/** QA keeps the time itself, by the calls of its tools. */
const day = 24 * 3_600_000
const limits = { timeoutMs: day, silenceMs: day, maxWaitMs: 0 }

/** Runs the agent once, in an empty workspace that is then thrown away. */
export async function runTester(
  { agent, sandbox, policy, mask, step }: SandboxedTester,
  { question, url, budget, signal, onUsage }: TesterRun,
): Promise<AgentReply> {
  const { home, lock } = takeConsultingFolder()
  try {
    const [folder, bin] = [join(home, 'workspace'), join(home, 'bin')]
    for (const path of [folder, bin]) mkdirSync(path)
    const mcpUrl = `${url}/mcp`
    writeJson(join(folder, mcpConfigName), { mcpServers: { [commandName]: { type: 'http', url: mcpUrl } } })
    const variables = {
      ...inheritedEnvironment(policy.allow),
      PATH: [bin, ...searchPath()].join(delimiter),
      TIEOFF_ROLE: 'tester',
      TIEOFF_QA_TASK: question.task,
      TIEOFF_MCP_URL: mcpUrl,
    }
    const exec: Workspace['exec'] = async (command, dirs) => {
      const write = [folder, ...(dirs ? [dirs.scratch] : [])]
      const access = { write, read: [bin], home: { store: join(home, 'caches'), keep: true, agent: dirs } }
      const env = { ...variables, ...command.env }
      const spec = prepareOpenSpec(policy, access)
      return withLoginsInStep(dirs, () => sandbox.run({ ...command, cwd: folder, env }, spec))
    }
    // A login shell, such as Codex's, resets PATH.
    symlinkSync(installCommand(bin, url), join(folder, commandName))
    const { background = '', prompt: task } = question
    const prompt = agentPrompt({ ...question, background: mask(background) || undefined, prompt: mask(task) })
    const { reply } = await callWithWatchdog(
      agent,
      { prompt, step, round: 1, budget },
      {
        workspace: { folder, exec },
        home,
        limits,
        runtime: { sandbox, signal },
        onEvent: (event) => event.type === 'usage' && onUsage(event.usage),
      },
    )
    return reply
  } finally {
    removePath(home)
    lock.release()
  }
}

/** It holds the address itself, since some agents give their shell few variables, and is a copy, since tieoff may be hidden. */
function installCommand(bin: string, url: string): string {
  const [command, client] = [join(bin, commandName), join(bin, 'client.cjs')]
  copyFileSync(assetPath('qa-command.cjs'), client)
  const script = `#!/bin/sh\nTIEOFF_QA_TOOLS=${url} exec ${typedCommand([process.execPath, client])} "$@"\n`
  writeFileSync(command, script, { mode: 0o700 })
  return command
}
