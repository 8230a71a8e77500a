import { homedir } from 'node:os'
import { join, relative } from 'node:path'
import { parse } from 'smol-toml'
import { z } from 'zod'
import { escapeRegExp, readJson, readOrEmpty, realPath, tryOrUndefined } from '../support/index.js'
import type { AgentCall } from './agent.js'
import { writeScratch } from './scratch.js'

/** The personal files that each agent reads in a checkout. A command may start any agent, so each gets them all. */
export const localFiles = Object.values({
  claude: ['.claude/settings.local.json', '.claude/settings.json', 'CLAUDE.local.md', 'CLAUDE.md', '.claude/CLAUDE.md'],
  // Its settings may name these hooks as guards.
  claudeFolders: ['.claude/hooks', '.claude/rules'],
  codex: ['.codex/config.toml', '.codex/hooks.json', 'AGENTS.override.md', 'AGENTS.md'],
  gemini: ['.gemini/settings.json', 'GEMINI.md'],
}).flat()

/** Points each path into the folder `from` at `to`. A path that only begins or ends alike stays. */
export function movePaths(text: string, from: string, to: string): string {
  return text.replace(new RegExp(`(?<![\\w.-])${escapeRegExp(from)}(?![\\w.-])`, 'g'), () => to)
}

const names = z.array(z.string()).catch([])
const claudeProject = z.object({
  mcpServers: z.record(z.string(), z.unknown()).catch({}),
  disabledMcpServers: names,
  disabledMcpjsonServers: names,
})

export function claudeConfigPath(): string {
  return join(process.env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json')
}

export function claudeFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude')
}

/** A deny rule that names the checkout, in any file of settings, must hold for the checkout and the workspace alike. */
function listMovedDenyRules(checkout: string, workspace: string): string[] {
  const ofProject = ['settings.json', 'settings.local.json'].map((name) => join(checkout, '.claude', name))
  const schema = z.object({ permissions: z.object({ deny: names }) })
  const fromHome = `~/${relative(realPath(homedir()), checkout)}`
  return [join(claudeFolder(), 'settings.json'), ...ofProject]
    .flatMap((path) => readJson(path, schema)?.permissions.deny ?? [])
    .flatMap((rule) => {
      // In a rule for files, an absolute path begins with two slashes.
      const absolute = rule.startsWith('Bash(') ? workspace : `/${workspace}`
      const moved = movePaths(movePaths(rule, checkout, workspace), fromHome, absolute)
      return moved === rule ? [] : [rule, moved]
    })
}

/** Claude Code files a project's local MCP servers, and those that are turned off, under the checkout's path. */
export function claudeCheckoutArguments(call: AgentCall, args: string[]): string[] {
  const { checkout, workspace } = call
  if (!checkout) return []
  const config = readJson(claudeConfigPath(), z.object({ projects: z.record(z.string(), z.unknown()) }))
  const project = claudeProject.catch(claudeProject.parse({})).parse(config?.projects[checkout])
  const servers = Object.entries(project.mcpServers).filter(([name]) => !project.disabledMcpServers.includes(name))
  const text = JSON.stringify({ mcpServers: Object.fromEntries(servers) }, (_, value: unknown) =>
    typeof value === 'string' ? movePaths(value, checkout, workspace) : value,
  )
  const isWanted = servers.length > 0 && !args.includes('--strict-mcp-config')
  const off = [...project.disabledMcpServers, ...project.disabledMcpjsonServers]
  return [
    ...(isWanted ? [`--mcp-config=${writeScratch(call, 'local-mcp.json', text)}`] : []),
    ...listMovedDenyRules(checkout, workspace).map((rule) => `--disallowedTools=${rule}`),
    ...off.map((name) => `--disallowedTools=mcp__${name.replace(/[^\w-]/g, '_')}`),
  ]
}

const codexConfig = z.object({
  model_provider: z.string().optional(),
  model_providers: z
    .record(z.string(), z.object({ env_key: z.string().optional(), requires_openai_auth: z.boolean().optional() }))
    .catch({}),
  projects: z.record(z.string(), z.object({ trust_level: z.string().optional() })).catch({}),
})

export function codexFolder(): string {
  return process.env.CODEX_HOME || join(homedir(), '.codex')
}

export function readCodexConfig(): z.infer<typeof codexConfig> | undefined {
  return tryOrUndefined(() => codexConfig.parse(parse(readOrEmpty(join(codexFolder(), 'config.toml')).toString())))
}

/** Codex reads a project's own settings only in a folder that is trusted, by its exact path. */
export function codexCheckoutArguments({ checkout, workspace }: AgentCall): string[] {
  const trust = checkout && readCodexConfig()?.projects[checkout]?.trust_level
  return trust ? ['--config', `projects={${JSON.stringify(workspace)}={trust_level=${JSON.stringify(trust)}}}`] : []
}
