import { type ServiceInstance, variablePrefixOf } from '../../environment/index.js'
import type { Attempt } from '../attempt.js'

/** Runs a round with services of the agent's own, and none of the grader's. `notice` tells the agent of them. */
export async function withServices<T>(
  { context, workspace }: Attempt,
  run: (notice: string) => Promise<T>,
): Promise<T> {
  if (!workspace.serve) return run('')
  const { services: planned, build, checkTimeoutMs } = context.chain.settings
  await context.installations.services?.close()
  const services = await workspace.serve(planned, build, checkTimeoutMs)
  try {
    const lead = 'These services were started for you, with data of their own. They do not restart when you edit.'
    return await run(services.all.length === 0 ? '' : [lead, ...services.all.map(describeService)].join('\n'))
  } finally {
    await services.close()
  }
}

function describeService({ name, service, failure, isUp }: ServiceInstance): string {
  const prefix = variablePrefixOf(name)
  const address = `- ${name}: $${prefix}_URL, on port $${prefix}_PORT`
  if (!failure) return isUp ? address : `${address}. It was not started.`
  return `${address}. It is down: \`${service.start}\` ${failure.message.replaceAll('\n', '\n    ')}`
}
