const run = (command) => [{ tool: 'bash', input: { command } }]

export default {
  program: 'python/mini-swe-agent/bin/mini',
  model: 'openai/gpt-4o',
  files: (url) => ({
    '.config/mini-swe-agent/.env': `OPENAI_API_KEY=dummy-key-for-tests\nOPENAI_API_BASE=${url}/v1\n`,
  }),
  env: () => ({ LITELLM_LOCAL_MODEL_COST_MAP: 'True', MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT: '1' }),
  write: (path, content) =>
    run(`mkdir -p "$(dirname '${path}')" && echo ${Buffer.from(content).toString('base64')} | base64 -d > '${path}'`),
  run,
  say: (text) => [{ text, ...run('echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT')[0] }],
}
