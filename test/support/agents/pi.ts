const model = { id: 'model', cost: { input: 1, output: 2, cacheRead: 0.5, cacheWrite: 0 } }

export default {
  program: 'agents/node_modules/.bin/pi',
  path: ['runtimes/bin'],
  model: 'scripted/model',
  files: (url) => ({
    '.pi/agent/auth.json': JSON.stringify({ scripted: { type: 'api_key', key: 'dummy-key-for-tests' } }),
    '.pi/agent/settings.json': JSON.stringify({ retry: { enabled: false } }),
    '.pi/agent/models.json': JSON.stringify({
      providers: { scripted: { baseUrl: `${url}/v1`, api: 'openai-completions', models: [model] } },
    }),
  }),
  env: () => ({ PI_OFFLINE: '1', PI_TELEMETRY: '0', PI_SKIP_VERSION_CHECK: '1' }),
  write: (path, content) => [{ tool: 'write', input: { path, content } }],
  run: (command) => [{ tool: 'bash', input: { command } }],
  say: (text) => [{ text }],
}
