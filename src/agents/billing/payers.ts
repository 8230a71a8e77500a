import { homedir } from 'node:os'
import { join } from 'node:path'
import { parse } from 'jsonc-parser'
import { z } from 'zod'
import { readOrEmpty } from '../../support/index.js'
import { claudeConfigPath, claudeFolder, codexFolder, readCodexConfig } from '../checkout-settings.js'

/** One way in which an agent may pay. `name` never holds a secret. */
export interface Payer {
  name: string
  isMetered: boolean
  /** What the user does so that the agent passes it over. */
  undo?: string
}

export type PayerVariables = Record<string, string | undefined>
type Candidate = Payer | false | undefined | ''

const metered = (name: string, undo?: string): Payer => ({ name, isMetered: true, undo })
const subscription = (name: string): Payer => ({ name, isMetered: false })
const keyIn = (env: PayerVariables, name: string) => env[name] && metered(`the API key in ${name}`, `unset ${name}`)
const text = z.string().optional().catch(undefined)

function readSettings<T>(path: string, schema: z.ZodType<T>): T | undefined {
  return schema.safeParse(parse(readOrEmpty(path).toString())).data
}

/** In print mode a key wins over a login, with no question. */
export function listClaudePayers(given: PayerVariables, root?: string): Candidate[] {
  const folder = claudeFolder()
  const ofProject = root ? ['settings.json', 'settings.local.json'].map((name) => join(root, '.claude', name)) : []
  const managed = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code'
  const schema = z.object({ env: z.record(z.string(), z.coerce.string()).catch({}), apiKeyHelper: text })
  const settings = [join(folder, 'settings.json'), ...ofProject, join(managed, 'managed-settings.json')].map(
    (path) => ({
      path,
      ...readSettings(path, schema),
    }),
  )
  const env: PayerVariables = Object.assign({}, given, ...settings.map((each) => each.env))
  const variable = (name: string, what: string) => {
    const file = settings.findLast((each) => each.env?.[name])?.path
    return env[name] && metered(what, file ? `take ${name} out of ${file}` : `unset ${name}`)
  }
  const helper = settings.findLast((each) => each.apiKeyHelper)?.path
  const config = readSettings(claudeConfigPath(), z.looseObject({}))
  const login = readSettings(join(folder, '.credentials.json'), z.looseObject({}))
  const account = z.object({ billingType: z.string() }).safeParse(config?.oauthAccount).data
  return [
    ...['BEDROCK', 'VERTEX', 'FOUNDRY', 'ANTHROPIC_AWS', 'MANTLE']
      .map((cloud) => `CLAUDE_CODE_USE_${cloud}`)
      .filter((name) => /^(1|true|yes|on)$/i.test(env[name] ?? ''))
      .map((name) => variable(name, `the cloud account that ${name} selects`)),
    variable('ANTHROPIC_AUTH_TOKEN', 'the token in ANTHROPIC_AUTH_TOKEN'),
    variable('ANTHROPIC_API_KEY', 'the API key in ANTHROPIC_API_KEY'),
    helper && metered('the API key that apiKeyHelper gives', `take apiKeyHelper out of ${helper}`),
    env.CLAUDE_CODE_OAUTH_TOKEN && subscription('your subscription, by CLAUDE_CODE_OAUTH_TOKEN'),
    Boolean(login?.claudeAiOauth) && subscription('your Claude subscription'),
    Boolean(config?.primaryApiKey) && metered('the API key of your Console login'),
    // The Keychain is not opened, since that can raise a dialog. The account's details lie outside it.
    process.platform === 'darwin' &&
      /subscription/.test(account?.billingType ?? '') &&
      subscription('your Claude subscription, whose login is in the Keychain'),
  ]
}

/** `codex exec` takes a key from CODEX_API_KEY, and never from OPENAI_API_KEY unless a provider names it. */
export function listCodexPayers(env: PayerVariables): Candidate[] {
  const { model_provider: name = 'openai', model_providers: providers = {} } = readCodexConfig() ?? {}
  const { env_key: key, requires_openai_auth: usesLogin = name === 'openai' } = providers[name] ?? {}
  if (key) return [env[key] && metered(`the API key in ${key}, for the provider ${name}`)]
  if (!usesLogin) return []
  const schema = z.object({ auth_mode: text, OPENAI_API_KEY: text, tokens: z.unknown().optional() })
  const login = readSettings(join(codexFolder(), 'auth.json'), schema)
  return [
    keyIn(env, 'CODEX_API_KEY'),
    env.CODEX_ACCESS_TOKEN && subscription('your ChatGPT workspace, by CODEX_ACCESS_TOKEN'),
    login?.OPENAI_API_KEY &&
      login.auth_mode !== 'chatgpt' &&
      metered('the API key that `codex login` saved', 'run `codex login` again'),
    Boolean(login?.tokens) && subscription('your ChatGPT subscription'),
  ]
}

/** The method that was chosen in Gemini CLI's settings wins over any variable. */
export function listGeminiPayers(env: PayerVariables, root?: string): Candidate[] {
  const schema = z.object({ security: z.object({ auth: z.object({ selectedType: z.string() }) }) })
  const [chosen] = [...(root ? [root] : []), process.env.GEMINI_CLI_HOME || homedir()].flatMap(
    (folder) => readSettings(join(folder, '.gemini/settings.json'), schema)?.security.auth.selectedType ?? [],
  )
  const [google, vertex] = [subscription('the plan of your Google login'), metered('your Vertex AI project')]
  const key = keyIn(env, 'GEMINI_API_KEY')
  const methods: Record<string, Payer> = {
    'oauth-personal': google,
    'vertex-ai': vertex,
    'gemini-api-key': key || metered('the API key that it has saved'),
  }
  if (chosen) return [methods[chosen]]
  return [env.GOOGLE_GENAI_USE_GCA === 'true' && google, env.GOOGLE_GENAI_USE_VERTEXAI === 'true' && vertex, key]
}
