import { listSettingsFiles } from '../sandbox/index.js'
import { isSettingsFile } from '../store/index.js'
import { listFolder } from '../support/index.js'
import { claude } from './adapters/claude/claude.js'
import { codex } from './adapters/codex.js'
import { gemini } from './adapters/gemini.js'
import { miniSweAgent } from './adapters/mini-swe-agent.js'
import { opencode } from './adapters/opencode/opencode.js'
import { openhands } from './adapters/openhands.js'
import { pi } from './adapters/pi.js'
import type { Adapter } from './agent.js'

export const adapters: Adapter[] = [claude, codex, pi, opencode, gemini, miniSweAgent, openhands]

/** The files in which the known agents keep their settings and keys. */
export function listAgentSettingsFiles(): string[] {
  const places = adapters.flatMap(({ state }) => state().flatMap(listSettingsFiles))
  return places.filter((path) => isSettingsFile(path) && listFolder(path).length === 0)
}
