import { acpAgent } from '../../../src/agents/adapters/acp/acp.js'
import { gemini as adapter } from '../../../src/agents/adapters/gemini.js'
import gemini from './gemini.js'

const command = (program) => `'${program}' --acp --skip-trust`

export default {
  ...gemini,
  /** What `--agent` takes. */
  agent: (program) => `acp:${command(program)}`,
  create: ({ program, ...options }) => ({ ...acpAgent(command(program), options), state: adapter.state() }),
}
