export default {
  program: 'agents/acp/node_modules/.bin/qwen',
  // It needs Node 22.
  path: ['runtimes/bin'],
  model: 'scripted-model',
  files: () => ({
    '.qwen/.env': 'OPENAI_API_KEY=dummy-key-for-tests\n',
    '.qwen/settings.json': JSON.stringify({
      security: { auth: { selectedType: 'openai' } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
      memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
      // Its request for a suggestion would take a turn of the script.
      ui: { enableFollowupSuggestions: false },
    }),
  }),
  env: (url) => ({ OPENAI_BASE_URL: `${url}/v1` }),
  isAside: ({ body }) => !body.tools?.some((tool) => tool.function?.name === 'run_shell_command'),
  write: (path, content) => [{ tool: 'run_shell_command', input: { command: `printf '%s' '${content}' > ${path}` } }],
  run: (command) => [{ tool: 'run_shell_command', input: { command } }],
  say: (text) => [{ text }],
}
