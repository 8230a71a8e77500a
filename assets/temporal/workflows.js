// Runs in Temporal's workflow sandbox. Workers of every version share these, so their names and arguments must not change.
/** @import { ActivityInput, AgentQuery, WorkflowInput } from '../../src/bench/temporal/messages.js' */
import {
  allHandlersFinished,
  CancellationScope,
  condition,
  defineSignal,
  defineUpdate,
  proxyActivities,
  rootCause,
  setHandler,
} from '@temporalio/workflow'

/** @typedef {{ queue: string, timeoutMs: number }} Routing */
/**
 * @typedef {object} Activities Their results are parsed by the client.
 * @property {(query: AgentQuery) => Promise<unknown>} meet
 * @property {(workflow: WorkflowInput, activity: ActivityInput) => Promise<unknown>} step
 */

const maxTries = 10

/**
 * @param {Routing} routing
 * @returns {Activities}
 */
function createActivities({ queue, timeoutMs }) {
  return proxyActivities({
    taskQueue: queue,
    // A step may wait out a usage limit. Its heartbeats say whether it is alive.
    startToCloseTimeout: '30 days',
    heartbeatTimeout: timeoutMs,
    cancellationType: 'WAIT_CANCELLATION_COMPLETED',
    retry: { initialInterval: '500ms', maximumInterval: '1 minute', maximumAttempts: maxTries },
  })
}

/** @param {unknown} error */
const failed = (error) => ({ error: `The workers gave up, after at most ${maxTries} tries: ${rootCause(error)}` })

/**
 * Asks one worker about the agents.
 * @param {Routing} routing
 * @param {AgentQuery} query
 */
export function meeting(routing, query) {
  return createActivities(routing).meet(query).catch(failed)
}

/**
 * Performs a step each time that `tieoff bench` asks, so that nothing is spent while nobody is tracking the budget.
 * @param {Routing} routing
 * @param {WorkflowInput} workflow
 */
export async function attempt(routing, workflow) {
  const { step } = createActivities(routing)
  const scope = new CancellationScope()
  let [asked, isEnded] = [0, false]
  /** @type {ReturnType<typeof defineUpdate<unknown, [ActivityInput]>>} */
  const stepUpdate = defineUpdate('step')
  setHandler(stepUpdate, (activity) => {
    asked++
    return scope.run(() => step(workflow, activity)).catch(failed)
  })
  setHandler(defineSignal('end'), () => {
    isEnded = true
    scope.cancel()
  })
  while (!isEnded) {
    const before = asked
    const wasAsked = await condition(() => isEnded || asked !== before, '1 day')
    isEnded ||= !wasAsked && allHandlersFinished()
  }
  await condition(allHandlersFinished)
}
