import { basename } from 'node:path'
import { type AgentState, didNotStart, type Exit, outputOf } from '../../sandbox/index.js'
import { clipStart, plainText, shellWords } from '../../support/index.js'
import type { Agent } from '../agent.js'
import { errorReply } from '../streams/failures.js'

/** Any shell command as an agent: the prompt is its input, and what it prints is its claim. */
export function commandAgent(command: string, state: AgentState[], model?: string): Agent {
  return {
    name: command,
    resumes: false,
    isOpaque: true,
    state,
    async call({ prompt, exec, emit }) {
      const exit = await exec(['/bin/sh', '-c', command], {
        input: prompt,
        env: model === undefined ? {} : { TIEOFF_MODEL: model },
        onOutput: (text) => emit({ type: 'text', text }),
      })
      if (didNotStart(exit) || lacksScript(command, exit)) {
        return errorReply(
          `The agent's command could not start (exit ${exit.code}): ${clipStart(plainText(outputOf(exit)), 500)}`,
          'It runs in a workspace of its own, so name a script that is not part of the project by its full path.',
        )
      }
      const claim = exit.stdout.trim() || exit.stderr.trim()
      return { kind: 'ended', claim, ending: exit.code === 0 ? 'finished' : 'crashed' }
    },
  }
}

/** An interpreter that cannot find its script exits as if the script had failed. */
function lacksScript(command: string, { code, stdout, stderr }: Exit): boolean {
  const missing = /(?:: cannot open|: can't open file|^Error: Cannot find module) '?(.+?)'?(?::|$)/m.exec(stderr)?.[1]
  const [, script] = shellWords(command).filter((word) => !/^(\w+=|-)/.test(word))
  return code !== 0 && stdout === '' && missing !== undefined && basename(missing) === basename(script ?? '')
}
