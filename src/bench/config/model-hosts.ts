import { basename } from 'node:path'
import {
  type AgentState,
  findAbsolutePaths,
  listSettingsFiles,
  type NetworkAddress,
  parseAddress,
} from '../../sandbox/index.js'
import { readOrEmpty } from '../../support/index.js'

/** The APIs of model providers, and where their agents refresh a login. None of them serves source code. */
export const providerHosts: NetworkAddress[] = [
  ...['api.anthropic.com', 'console.anthropic.com', 'platform.claude.com'],
  ...['api.openai.com', 'auth.openai.com', 'chatgpt.com', '*.openai.azure.com'],
  ...['generativelanguage', 'cloudcode-pa', 'oauth2', 'aiplatform', '*-aiplatform'].map(
    (name) => `${name}.googleapis.com`,
  ),
  ...['bedrock-runtime.*.amazonaws.com', 'openrouter.ai', 'api.x.ai', 'api.mistral.ai', 'api.deepseek.com'],
  ...['api.groq.com', 'api.together.xyz', 'api.fireworks.ai', 'api.moonshot.ai', 'api.z.ai'],
].map((host) => ({ host }))

const baseUrl =
  /(?:base[_-]?url|api[_-]?base|OPENAI_ENDPOINT|OLLAMA_HOST)\\?["']?\s*[:= ]\s*\\?["']?(https?:\/\/[^\s"'\\,]+)/gi
const isSettings = (path: string) => /^(\.env|(?!\.claude\.json).*\.(jsonc?|toml|ya?ml))$/.test(basename(path))

/** The addresses that stand in for a provider's: base URLs in variables, in `words`, or in the agent's settings. */
export function findEndpoints(words: string[], state: AgentState[]): NetworkAddress[] {
  const variables = Object.entries(process.env).flatMap(([name, value]) =>
    name === 'BASE_URL' ? [] : `${name}=${value}`,
  )
  const settings = state.flatMap(listSettingsFiles).filter(isSettings).map(readSettings)
  const urls = [...variables, words.join(' '), ...settings].flatMap((text) => [...text.matchAll(baseUrl)])
  return urls.flatMap(([, url = '']) => parseAddress(url) ?? [])
}

/** The certificates that the user's variables name, without which an agent may not trust its model's host. */
export function certificatePaths(): string[] {
  const certificates = Object.entries(process.env).filter(([name]) =>
    /_CA_(CERTS|BUNDLE)$|_CERT(_FILE|_DIR)?$/.test(name),
  )
  return findAbsolutePaths(certificates.map(([, value = '']) => value))
}

/** A settings file without its comments. */
function readSettings(path: string): string {
  return String(readOrEmpty(path, { mostBytes: 1_000_000 })).replace(/^\s*(#|\/\/).*/gm, '')
}
