const run = (command) => [{ tool: 'run_commands', input: { commands: [command] } }]
const provider = 'openai-compatible'

export default {
  program: 'agents/acp/node_modules/.bin/cline',
  model: 'gpt-4o',
  files: (url) => ({
    '.cline/data/settings/global-settings.json': JSON.stringify({ telemetryOptOut: true }),
    '.cline/data/settings/providers.json': JSON.stringify({
      version: 1,
      lastUsedProvider: provider,
      providers: {
        [provider]: {
          settings: { provider, model: 'gpt-4o', baseUrl: `${url}/v1`, apiKey: 'dummy-key-for-tests' },
          updatedAt: new Date().toISOString(),
          tokenSource: 'manual',
        },
      },
    }),
  }),
  env: () => ({ CLINE_PROVIDER: provider, CLINE_API_KEY: 'dummy-key-for-tests' }),
  isAside: ({ body }) => !body.tools?.length,
  write: (path, content) => run(`printf '%s' '${content}' > ${path}`),
  run,
  say: (text) => [{ text }],
}
