import { join } from 'node:path'

export default {
  program: 'agents/node_modules/.bin/claude',
  model: 'claude-sonnet-4-6',
  files: () => ({}),
  env: (url) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: 'dummy-key-for-tests',
    CLAUDE_CODE_MAX_RETRIES: '0',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_TELEMETRY: '1',
    // Whatever it would still ask of another host ends at the scripted server.
    HTTPS_PROXY: url,
    NO_PROXY: '127.0.0.1',
  }),
  isAside: ({ body }) => !body.tools?.length,
  // Claude Code overwrites only a file that it has read.
  write: (path, content) => [
    (request) => ({ tool: 'Read', input: { file_path: inWorkspace(request, path) } }),
    (request) => ({ tool: 'Write', input: { file_path: inWorkspace(request, path), content } }),
  ],
  run: (command) => [{ tool: 'Bash', input: { command } }],
  say: (text) => [{ text }],
}

function inWorkspace({ text }, path) {
  return join(/orking directory: ([^\\"]+)/.exec(text)[1], path)
}
