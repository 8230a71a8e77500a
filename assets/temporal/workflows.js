// Runs in Temporal's workflow sandbox. Workers of every version share these, so their names and arguments must not change.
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

const mostTries = 10

function activitiesOf({ queue, timeoutMs }) {
  return proxyActivities({
    taskQueue: queue,
    // A step may wait out a usage limit. Its heartbeats say whether it is alive.
    startToCloseTimeout: '30 days',
    heartbeatTimeout: timeoutMs,
    cancellationType: 'WAIT_CANCELLATION_COMPLETED',
    retry: { initialInterval: '500ms', maximumInterval: '1 minute', maximumAttempts: mostTries },
  })
}

const failed = (error) => ({ error: `The workers gave up, after at most ${mostTries} tries: ${rootCause(error)}` })

/** Asks one worker about the agents. */
export function meeting(routing, question) {
  return activitiesOf(routing).meet(question).catch(failed)
}

/** Performs a step each time that `tieoff bench` asks, so that nothing is spent while nobody keeps the budget. */
export async function attempt(routing, order) {
  const { step } = activitiesOf(routing)
  const scope = new CancellationScope()
  let [asked, isEnded] = [0, false]
  setHandler(defineUpdate('step'), (turn) => {
    asked++
    return scope.run(() => step(order, turn)).catch(failed)
  })
  setHandler(defineSignal('end'), () => {
    isEnded = true
    scope.cancel()
  })
  while (!isEnded) {
    const before = asked
    const hasHeard = await condition(() => isEnded || asked !== before, '1 day')
    isEnded ||= !hasHeard && allHandlersFinished()
  }
  await condition(allHandlersFinished)
}
