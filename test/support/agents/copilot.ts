const run = (command) => [{ tool: 'bash', input: { command, description: 'A command' } }]

export default {
  program: 'agents/acp/node_modules/.bin/copilot',
  model: 'scripted-model',
  files: () => ({}),
  env: (url) => ({
    COPILOT_OFFLINE: 'true',
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
    COPILOT_PROVIDER_API_KEY: 'dummy-key-for-tests',
  }),
  isAside: ({ body }) => !body.tools?.length,
  write: (path, content) => run(`printf '%s' '${content}' > ${path}`),
  run,
  say: (text) => [{ text }],
}
