import { type Failure, type LeftOut, type Policy, suiteOwner } from '../../store/index.js'
import { clip, count } from '../../support/index.js'

/** What a round is about, besides the request. */
export interface RoundContext {
  /** The policy's addition to the request. */
  instruction?: string
  failures: Failure[]
  rejection?: string
  conflicts: string[]
  /** What each side did, for the conflicts that no markers show. */
  clashes?: Record<string, string>
  leftOut?: LeftOut[]
  /** Whether anyone is there to approve an edit to a test. A benchmark has nobody. */
  hasPerson?: boolean
  /** Whether the workspace holds earlier work on the step. */
  hasWork: boolean
  /** Whether the conversation has had this request, and what has become of its last turn. */
  knowsRequest: boolean
  interruption?: 'paused' | 'undone'
}

interface Prompt {
  text: string
  /** How much it tells of the verdict. */
  feedback: Policy['feedback']
}

const adviceInBenchmark =
  'Fix the code so that these pass and everything else still does. The checks run outside this folder, on their own copy of the tests, so editing a test will not make it pass.'
const adviceInRun =
  "Fix the code so that these pass and everything else still does, the tests that you added included. If the request changes what one of the project's tests expects, update that test and say why: a person will be asked to approve it. Do not weaken a test, a script or a tool's settings for any other reason."
const mostNamed = 30
const mostLeftOut = 10
const roomForMessages = 8000

/** What the agent is told in one round. A first round gets the request and nothing else. */
export function buildPrompt(request: string, step: string, context: RoundContext, policy: Policy['feedback']): Prompt {
  const { instruction, failures, rejection, conflicts, hasWork, knowsRequest, interruption, leftOut = [] } = context
  const hasNames = failures.some(({ test }) => test !== '')
  const feedback = failures.length === 0 ? 'none' : policy === 'named' && !hasNames ? 'signal' : policy
  const parts = [
    !knowsRequest && request,
    !knowsRequest && instruction !== undefined && instruction,
    hasWork && !knowsRequest && 'Earlier work on this request is already in the working tree.',
    interruption === 'paused' && 'An earlier try was interrupted. Any edits that it made are still in place.',
    interruption === 'undone' &&
      knowsRequest &&
      'Your last turn was interrupted, and the edits that you made in it were undone.',
    rejection !== undefined && `A person reviewed the work and rejected it:\n\n${rejection}`,
    conflicts.length > 0 && conflictText(context),
    feedback === 'signal' && 'Verification failed. Find what is wrong and fix it.',
    feedback === 'named' && failureText(failures, step),
    feedback === 'named' && (context.hasPerson ? adviceInRun : adviceInBenchmark),
    feedback !== 'none' && leftOut.length > 0 && leftOutText(leftOut),
  ].filter((part) => part !== false)
  return { text: `${parts.length > 0 ? parts.join('\n\n') : request}\n`, feedback }
}

function conflictText({ conflicts, clashes = {} }: RoundContext): string {
  const isUnmarked = (path: string) => Object.hasOwn(clashes, path)
  const lines = [
    'The work conflicts with changes accepted since. Keep the intent of both, and remove any conflict markers, in:',
    ...conflicts.map((path) => `- ${path}${isUnmarked(path) ? `: ${clashes[path]}` : ''}`),
  ]
  const advice =
    "Where there are no markers, the working tree has this step's side and HEAD has the accepted one: see `git diff HEAD -- PATH`. Edit the path to combine them, or take the accepted side with `git restore --source=HEAD -- PATH`. If this step's side is right, leave the path as it is and say why: a person will then be asked to confirm it."
  return conflicts.some(isUnmarked) ? `${lines.join('\n')}\n\n${advice}` : lines.join('\n')
}

function leftOutText(leftOut: LeftOut[]): string {
  return [
    'These files are not part of the work, so the checks and the branch do not have them:',
    ...leftOut.slice(0, mostLeftOut).map(({ path, reason }) => `- ${path} ${reason}`),
    ...(leftOut.length > mostLeftOut ? ['- and more'] : []),
  ].join('\n')
}

function failureText(failures: Failure[], step: string): string {
  const describeOwner = (owner: string) => {
    if (owner === step) return `step ${owner}, this request`
    return owner === suiteOwner ? "the project's existing suite" : `step ${owner}, an earlier request`
  }
  let room = roomForMessages
  const shown = new Set<string>()
  const entries = failures.slice(0, mostNamed).map(({ test, step: owner, message }) => {
    const isRepeated = message.length > 200 && shown.has(message)
    const text = isRepeated ? 'the same as above' : clip(message, Math.min(1500, Math.max(room, 120)))
    shown.add(message)
    room -= text.length
    return `- ${clip(test, 300)} (${describeOwner(owner)})\n${text.replace(/^/gm, '    ')}`
  })
  if (failures.length > mostNamed) entries.push(`- and ${failures.length - mostNamed} more`)
  return `Verification failed, with ${count(failures.length, 'failure')}:\n\n${entries.join('\n')}`
}
