import { type ServiceInstance, variablePrefixOf } from '../../environment/index.js'
import { type Chain, keepsBehaviour, requestWithoutAnswers, type Settings, type Step } from '../../plan/index.js'
import type { Probe } from '../../store/index.js'
import { clip, oneLine } from '../../support/index.js'
import * as wording from './wording.js'

export type ServiceState = Pick<ServiceInstance, 'name' | 'isUp'>

const roomForBacklog = 24_000
const roomForInstructions = 12_000
const roomForKnownProbes = 8000
const mostStepsListed = 120

/** Asks for a step's questions and probes. It has nothing of any step's checks. */
export function buildExaminationPrompt({ settings, steps }: Chain, step: Step, services: ServiceState[]): string {
  return joinParts([
    wording.beforeWork,
    tagged('request', step.request, ` step="${step.id}"`),
    step.request !== requestWithoutAnswers(step.request) && wording.answered,
    describeInstructions(settings),
    steps.length > 1 && `${wording.backlog}\n\n${tagged('backlog', describeBacklog(steps, step))}`,
    wording.questionRules,
    wording.probeRules,
    keepsBehaviour(step) && wording.keepsBehaviour,
    ...describeInputs(settings, services),
    wording.fileWithQuestions,
  ])
}

/** Asks for more probes, for work that has been done. */
export function buildWorkPrompt(
  settings: Settings,
  { step, diff, known }: { step: Step; diff: string; known: Probe[] },
  services: ServiceState[],
): string {
  const commands = known.map(({ command }) => command).join('\n')
  return joinParts([
    wording.afterWork,
    tagged('request', step.request, ` step="${step.id}"`),
    describeInstructions(settings),
    tagged('diff', diff),
    tagged('known-probes', clip(commands, roomForKnownProbes) || 'There are none.'),
    wording.laterProbeRules,
    keepsBehaviour(step) && wording.keepsBehaviour,
    ...describeInputs(settings, services),
    wording.fileWithProbes,
  ])
}

function joinParts(parts: (string | false | undefined)[]): string {
  return `${parts.filter(Boolean).join('\n\n')}\n`
}

function tagged(tag: string, text: string, attributes = ''): string {
  return `<${tag}${attributes}>\n${text.trim()}\n</${tag}>`
}

function describeInstructions({ instructions = '' }: Settings): string {
  return instructions.trim() && tagged('instructions', clip(instructions, roomForInstructions))
}

function describeInputs({ network, build }: Settings, services: ServiceState[]): (string | false | undefined)[] {
  const lines = services.map(({ name, isUp }) => {
    const prefix = variablePrefixOf(name)
    return `- ${name}: $${prefix}_URL, on port $${prefix}_PORT${isUp ? '' : ' (it does not start on this code)'}`
  })
  return [
    wording.inputRules,
    build && `Before any input runs, the project is built with: ${build}`,
    !network && wording.noNetwork,
    lines.length > 0 && [wording.services, ...lines].join('\n'),
  ]
}

/** The steps nearest to `current`. Short requests are whole, and the long ones share the room that is left. */
function describeBacklog(steps: Step[], current: Step): string {
  const position = steps.findIndex(({ id }) => id === current.id)
  const from = Math.max(0, Math.min(position - mostStepsListed / 2, steps.length - mostStepsListed))
  const listed = steps.slice(from, from + mostStepsListed)
  const limit = findFairLength(listed.flatMap(({ id, request }) => (id === current.id ? [] : request.length)))
  const lines = listed.map(({ id, request }, index) => {
    if (id === current.id) return `Step ${id}: the one that you examine.`
    return `Step ${id} (${from + index < position ? 'earlier' : 'later'}): ${clip(oneLine(request), limit)}`
  })
  const leftOut = steps.length - listed.length
  return [...lines, ...(leftOut > 0 ? [`${leftOut} steps further away are left out.`] : [])].join('\n')
}

function findFairLength(lengths: number[]): number {
  let room = roomForBacklog
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(room / (lengths.length - index))
    if (length > share) return share
    room -= length
  }
  return roomForBacklog
}
