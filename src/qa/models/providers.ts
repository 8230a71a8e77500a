import type { LanguageModel } from 'ai'
import { CannotRunError, InputError } from '../../support/index.js'

interface Access {
  apiKey: string
  baseURL?: string
}

interface Provider {
  /** The variables that may hold its key and its address. */
  keys: string[]
  address: string
  /** The path that an address without one gets. Default: `/v1`. */
  path?: string
  create(model: string, access: Access): Promise<LanguageModel>
}

const openai = async (access: Access) => (await import('@ai-sdk/openai')).createOpenAI(access)

const providers: Record<string, Provider> = {
  anthropic: {
    keys: ['ANTHROPIC_API_KEY'],
    address: 'ANTHROPIC_BASE_URL',
    create: async (model, access) => (await import('@ai-sdk/anthropic')).createAnthropic(access)(model),
  },
  openai: {
    keys: ['OPENAI_API_KEY'],
    address: 'OPENAI_BASE_URL',
    // Few servers but OpenAI's own have the Responses API.
    create: async (model, access) => (await openai(access))[access.baseURL ? 'chat' : 'responses'](model),
  },
  google: {
    keys: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    address: 'GOOGLE_GEMINI_BASE_URL',
    path: '/v1beta',
    create: async (model, access) => (await import('@ai-sdk/google')).createGoogleGenerativeAI(access)(model),
  },
  xai: {
    keys: ['XAI_API_KEY'],
    address: 'XAI_BASE_URL',
    create: async (model, access) => (await import('@ai-sdk/xai')).createXai(access)(model),
  },
  mistral: {
    keys: ['MISTRAL_API_KEY'],
    address: 'MISTRAL_BASE_URL',
    create: async (model, access) => (await import('@ai-sdk/mistral')).createMistral(access)(model),
  },
  compatible: {
    keys: ['OPENAI_COMPATIBLE_API_KEY'],
    address: 'OPENAI_COMPATIBLE_BASE_URL',
    create: async (model, access) => (await openai(access)).chat(model),
  },
}

export interface LoadedModel {
  /** As the user gave it: `provider/model`. */
  name: string
  provider: string
  model: LanguageModel
  key: string
}

/** Throws a `CannotRunError` if the model's key or address is not set. */
export async function loadModel(name: string): Promise<LoadedModel> {
  const [, provider = '', id = ''] = /^([^/]+)\/(.+)$/.exec(name) ?? []
  const known = Object.hasOwn(providers, provider) ? providers[provider] : undefined
  if (!known) {
    const names = Object.keys(providers).join(', ')
    throw new InputError(`"${name}" is not a model. Write PROVIDER/MODEL, where the provider is one of ${names}.`)
  }
  const key = known.keys.map((variable) => process.env[variable]).find(Boolean)
  const address = process.env[known.address] || undefined
  const missing = provider === 'compatible' ? !address && known.address : !key && known.keys[0]
  if (missing) throw new CannotRunError(`${name} needs ${missing} to be set.`)
  if (address && !URL.canParse(address))
    throw new InputError(`${known.address} must be an address such as https://example.com/v1.`)
  const baseURL = address && (new URL(address).pathname === '/' ? new URL(known.path ?? '/v1', address).href : address)
  return { name, provider, key: key ?? '', model: await known.create(id, { apiKey: key ?? 'none', baseURL }) }
}

/** The provider behind a coding agent, as far as its name or its model's tells. */
export function providerOf(agentAndModel: string): string | undefined {
  const signs = {
    anthropic: /claude|sonnet|opus|haiku/i,
    openai: /codex|gpt/i,
    google: /gemini/i,
    xai: /grok/i,
    mistral: /stral/i,
  }
  return Object.entries(signs).find(([, sign]) => sign.test(agentAndModel))?.[0]
}
