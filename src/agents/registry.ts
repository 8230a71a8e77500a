import { listSettingsFiles } from '../sandbox/agent-state.js'
import { isSettingsFile } from '../store/secrets.js'
import { listFolder } from '../support/paths.js'
import type { Adapter } from './agent.js'
import { claude } from './claude.js'
import { codex } from './codex.js'
import { gemini } from './gemini.js'
import { miniSweAgent } from './mini-swe-agent.js'
import { opencode } from './opencode.js'
import { openhands } from './openhands.js'
import { pi } from './pi.js'

export const adapters: Adapter[] = [claude, codex, pi, opencode, gemini, miniSweAgent, openhands]

/** The files in which the known agents keep their settings and keys. */
export function listAgentSettingsFiles(): string[] {
  const places = adapters.flatMap(({ state }) => state().flatMap(listSettingsFiles))
  return places.filter((path) => isSettingsFile(path) && listFolder(path).length === 0)
}
