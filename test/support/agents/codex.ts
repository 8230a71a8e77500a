const run = (cmd) => [{ tool: 'exec_command', input: { cmd } }]

export default {
  program: 'agents/node_modules/.bin/codex',
  // A name that Codex does not know gets plain function tools.
  model: 'scripted',
  files: (url) => ({
    '.codex/config.toml': `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`,
  }),
  env: (url) => ({ SCRIPTED_API_KEY: 'dummy-key-for-tests', HTTPS_PROXY: url, NO_PROXY: '127.0.0.1' }),
  write(path, content) {
    const lines = content.replace(/\n$/, '').replace(/^/gm, '+')
    return run(`apply_patch <<'PATCH'\n*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch\nPATCH`)
  },
  run,
  say: (text) => [{ text }],
}
