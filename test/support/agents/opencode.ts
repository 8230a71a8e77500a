const model = { cost: { input: 1, output: 2, cache_read: 0.5 }, limit: { context: 200_000, output: 8000 } }

export default {
  program: 'agents/node_modules/.bin/opencode',
  model: 'scripted/model',
  files: (url) => ({
    '.local/share/opencode/auth.json': JSON.stringify({ scripted: { type: 'api', key: 'dummy-key-for-tests' } }),
    '.config/opencode/opencode.json': JSON.stringify({
      autoupdate: false,
      share: 'disabled',
      enabled_providers: ['scripted'],
      provider: {
        scripted: { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${url}/v1` }, models: { model } },
      },
    }),
  }),
  env: (url) => ({
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    // It tries to install its plugin library at every start.
    npm_config_registry: url,
  }),
  write: (filePath, content) => [{ tool: 'write', input: { filePath, content } }],
  run: (command) => [{ tool: 'bash', input: { command, description: 'A command' } }],
  say: (text) => [{ text }],
}
