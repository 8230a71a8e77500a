import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

const use = (tool, input) => ({ tool, input: { ...input, security_risk: 'LOW' } })

export default {
  program: 'python/openhands/bin/openhands',
  model: 'openai/gpt-4o',
  files: (url) => ({
    '.openhands/agent_settings.json': JSON.stringify({
      kind: 'Agent',
      llm: { model: 'openai/unused', api_key: 'dummy-key-for-tests', base_url: `${url}/v1`, num_retries: 0 },
    }),
  }),
  // At every start it clones its public skills and looks for an update, and neither has a switch.
  env: (url) => ({
    LITELLM_LOCAL_MODEL_COST_MAP: 'True',
    GIT_ALLOW_PROTOCOL: 'file',
    https_proxy: url,
    no_proxy: '127.0.0.1',
  }),
  // Its editor takes absolute paths, and does not create a file that exists.
  write: (name, content) => [
    ({ text }) => {
      const path = join(/working directory is: ([^\\"]+)/.exec(text)[1], name)
      const edit = existsSync(path)
        ? { command: 'str_replace', old_str: readFileSync(path, 'utf8'), new_str: content }
        : { command: 'create', file_text: content }
      return use('file_editor', { path, ...edit })
    },
  ],
  run: (command) => [use('terminal', { command })],
  say: (message) => [{ tool: 'finish', input: { message } }],
}
