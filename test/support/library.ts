import { onTestFinished, vi } from 'vitest'
import { adapters } from '../../src/agents/registry.js'
import { readPlan } from '../../src/plan/read-plan.js'
import { summarize } from '../../src/report/model/summary.js'
import { resumeRun } from '../../src/run/resume.js'
import { startRun } from '../../src/run/start.js'

/**
 * Runs the engine in this process, with an adapter whose rounds are `play(call, shell)`, and with the plan changed by
 * `amend` to hold what no CHAIN.md can say.
 */
export function inProcess(repo, play, amend = (_plan) => {}) {
  const calls = []
  const call = async (turn) => {
    calls.push(turn)
    const reply = await play(turn, (script) => turn.exec(['sh', '-c', script]))
    return reply?.kind
      ? reply
      : { kind: 'ended', claim: 'Done.', ending: 'finished', conversation: turn.conversation ?? `about ${turn.step}` }
  }
  adapters.push({
    name: 'scripted',
    program: 'sh',
    install: '',
    state: () => [],
    create: () => ({ name: 'scripted', resumes: true, state: [], call }),
  })
  for (const [name, value] of Object.entries(repo.env)) vi.stubEnv(name, value)
  onTestFinished(() => {
    adapters.pop()
    vi.unstubAllEnvs()
  })
  return {
    calls,
    turns: () => calls.map(({ step, round }) => `${step}.${round}`),
    async run(flags = {}, options = {}) {
      const plan = await readPlan(`${repo.root}/CHAIN.md`, repo.root)
      amend(plan)
      return summarize(await startRun(repo.root, plan, { agent: 'scripted', ...flags }, options))
    },
    resume: async (flags = {}) => summarize(await resumeRun(repo.runFolder(), flags)),
  }
}
