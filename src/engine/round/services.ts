import { type ServiceInstance, variablePrefixOf } from '../../environment/index.js'
import type { Attempt } from '../attempt.js'

/** Runs a round with services of the agent's own, and none of the grader's. `notice` tells the agent of them. */
export async function withServices<T>(
  { grader, workspace: workplace }: Attempt,
  play: (notice: string) => Promise<T>,
): Promise<T> {
  if (!workplace.serve) return play('')
  const { services: planned, build, checkTimeoutMs } = grader.chain.settings
  await grader.installations.services?.close()
  const services = await workplace.serve(planned, build, checkTimeoutMs)
  try {
    const lead = 'These services were started for you, with data of their own. They do not restart when you edit.'
    return await play(services.all.length === 0 ? '' : [lead, ...services.all.map(describe)].join('\n'))
  } finally {
    await services.close()
  }
}

function describe({ name, service, failure, isUp }: ServiceInstance): string {
  const prefix = variablePrefixOf(name)
  const address = `- ${name}: $${prefix}_URL, on port $${prefix}_PORT`
  if (!failure) return isUp ? address : `${address}. It was not started.`
  return `${address}. It is down: \`${service.start}\` ${failure.message.replaceAll('\n', '\n    ')}`
}
