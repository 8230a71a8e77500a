import type { Adapter } from './agent.js'
import { claude } from './claude.js'
import { codex } from './codex.js'
import { gemini } from './gemini.js'
import { miniSweAgent } from './mini-swe-agent.js'
import { opencode } from './opencode.js'
import { openhands } from './openhands.js'
import { pi } from './pi.js'

export const adapters: Adapter[] = [claude, codex, pi, opencode, gemini, miniSweAgent, openhands]
