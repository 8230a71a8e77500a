export default {
  program: 'agents/node_modules/.bin/gemini',
  model: 'gemini-2.5-pro',
  files: () => ({
    '.gemini/.env': 'GEMINI_API_KEY=dummy-key-for-tests\n',
    '.gemini/settings.json': JSON.stringify({
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
    }),
  }),
  env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url }),
  write: (file_path, content) => [{ tool: 'write_file', input: { file_path, content } }],
  run: (command) => [{ tool: 'run_shell_command', input: { command } }],
  say: (text) => [{ text }],
}
