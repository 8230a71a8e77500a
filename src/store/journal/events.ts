import { z } from 'zod'
import { comparisonSchema, probeSchema } from './examination.js'
import { text, texts, tree } from './fields.js'
import { findingSchema } from './findings.js'
import { outlineSchema } from './outline.js'
import { limitsSchema, policySchema } from './policy.js'
import { commitStyleSchema, originSchema, startSchema } from './start.js'
import { tokenUsageSchema } from './usage.js'
import { preStepResultsSchema, startResultsSchema, verdictSchema } from './verdict.js'
import { changeSummarySchema, leftOutSchema, staleChecksSchema } from './work.js'

/** What new work leaves open: files that it does not hold, and paths in conflict that it has not touched. */
const unresolved = { leftOut: z.array(leftOutSchema).optional(), unsettled: texts.optional() }

/** The paths in conflict after a merge, and what each side did where no markers show it. */
const merged = { conflicts: texts, clashes: z.record(text, text).optional() }

/** Every event about a step's work names the tree that the work was done on, and the tree that it left. */
const work = { step: text, base: tree, tree }

const eventSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('started'),
    run: text,
    root: text,
    plan: text,
    /** The settings of a run whose plan is a backlog. */
    detected: z.record(text, z.unknown()).optional(),
    /** The version of the reader that made that backlog's steps. */
    reader: z.number().optional(),
    start: startSchema,
    origin: originSchema,
    commitStyle: commitStyleSchema.optional(),
  }),
  /** A process began to run the attempt: at its start, and at each resume. */
  z.object({
    type: z.literal('launched'),
    outline: outlineSchema,
    policy: policySchema,
    agent: text,
    agentVersion: text.optional(),
    /** The only hosts that the agent could reach. Absent where it had the whole network. */
    hosts: texts.optional(),
    isolation: z.enum(['enforced', 'tamper-evident']),
    /** The sockets that the plan let through the sandbox. */
    sockets: texts.optional(),
    limits: limitsSchema,
    attended: z.boolean(),
    /** Whether a person will decide what is in doubt, and answer the agent's questions. A benchmark has nobody. */
    hasPerson: z.boolean().optional(),
    copies: texts,
    /** The version of the rules of grading. No step is kept on a verdict that older ones gave. */
    rules: z.number().optional(),
    /** The suites that were detected, by their labels. */
    suites: texts.optional(),
    /** A hash of the plan and the sealed files. */
    sealedKey: text,
    /** The store's entry for the flags, which may hold secrets. */
    flags: text,
  }),
  /** tieoff wrote the run's results into the plan, which changed the hash and nothing that decides. */
  z.object({ type: z.literal('resealed'), sealedKey: text }),
  z.object({
    type: z.literal('branched'),
    branch: text,
    /** For each commit that git had pruned, the one that was made again in its place. */
    rebuilt: z.record(text, text).optional(),
  }),
  /** Provisional steps are on this branch from now on. Without a name, there is no such branch any more. */
  z.object({ type: z.literal('pending-branched'), branch: text.optional() }),
  z.object({ type: z.literal('surveyed'), key: text, survey: startResultsSchema }),
  z.object({ type: z.literal('referenced'), step: text, tree }),
  z.object({ type: z.literal('prepared'), ...work }),
  z.object({ type: z.literal('probed'), step: text, key: text, probe: preStepResultsSchema }),
  z.object({
    type: z.literal('round-started'),
    ...work,
    round: z.number(),
    prompt: text,
    /** The feedback that the prompt holds, which is less than the policy's where the checks name no tests. */
    feedback: z.enum(['none', 'signal', 'named']),
    /** Whether the round goes on with an earlier conversation. */
    resumed: z.boolean().optional(),
  }),
  z.object({
    type: z.literal('round-ended'),
    ...work,
    ...unresolved,
    round: z.number(),
    claim: text,
    /** Read by rule from the claim, and from the commands that the agent ran. Absent where the agent does not report those. */
    claimedDone: z.boolean(),
    testRun: z.enum(['none', 'green', 'red', 'unknown']).optional(),
    ending: z.enum(['finished', 'crashed', 'context-overflow', 'timed-out', 'silent', 'hung', 'over-budget']),
    conversation: text.optional(),
    /** Holds the files that the agent wrote at sealed paths, which `tree` lacks. */
    ref: text.optional(),
    /** What the agent needs a person to decide before it can go on, in full. */
    question: text.optional(),
    /** Holds the work that the agent had done when it asked. */
    unfinishedRef: text.optional(),
    /** What the agent says that it assumed, in full. */
    assumptions: texts.optional(),
  }),
  z.object({ type: z.literal('used'), step: text, round: z.number(), usage: tokenUsageSchema }),
  /** The agent met a rate or usage limit. The round goes on from `tree` once the wait is over. */
  z.object({
    type: z.literal('limited'),
    step: text,
    tree,
    message: text,
    waitMs: z.number(),
    conversation: text.optional(),
  }),
  /** A round was cut short and will start again. What it had done is under `ref`. */
  z.object({ type: z.literal('round-abandoned'), step: text, ref: text.optional(), conversation: text.optional() }),
  z.object({ type: z.literal('reapplied'), ...work, ...merged }),
  z.object({ type: z.literal('opened'), ...work }),
  z.object({ type: z.literal('closed'), step: text }),
  z.object({
    type: z.literal('mended'),
    ...work,
    ...merged,
    ...unresolved,
    /** The opened checkout, as it was taken in. */
    opened: tree.optional(),
  }),
  z.object({
    type: z.literal('graded'),
    ...work,
    key: text,
    verdict: verdictSchema,
    ref: text.optional(),
    /** Absent in a benchmark. */
    change: changeSummarySchema.optional(),
    /** Set when a benchmark had graded the same snapshot under the same checks before. */
    cached: z.boolean().optional(),
  }),
  /** What the test audit says of a step's work. It decides nothing. */
  z.object({ type: z.literal('advised'), step: text, tree, findings: z.array(findingSchema) }),
  /** The plan's examiner has written more probes for a step's work. `problem` says why there are none. */
  z.object({ type: z.literal('examined'), step: text, tree, probes: z.array(probeSchema), problem: text.optional() }),
  z.object({ type: z.literal('examiner-used'), step: text, usage: tokenUsageSchema }),
  /** What the step's own inputs gave before and after its work, and those of earlier steps that it changed. */
  z.object({ type: z.literal('compared'), ...work, results: z.array(comparisonSchema), problem: text.optional() }),
  /** `stored` is the id of a decision that was made in mid-run, so that it is taken in only once. */
  z.object({ type: z.literal('approved'), step: text, tree, stored: text.optional() }),
  z.object({ type: z.literal('rejected'), step: text, reason: text, stored: text.optional() }),
  z.object({ type: z.literal('answered'), step: text, answer: text, stored: text.optional() }),
  /** A decision from mid-run no longer held when its turn came. `message` says why, and `text` is its reason or answer. */
  z.object({
    type: z.literal('decision-refused'),
    step: text,
    decision: z.enum(['approved', 'rejected', 'answered']),
    text,
    message: text,
    stored: text,
  }),
  /** A live run has taken decisions in, and orders its work anew as a resume would. */
  z.object({ type: z.literal('rescheduled') }),
  /** Later steps build on this one: it was accepted, or the policy carries on. */
  z.object({ type: z.literal('kept'), step: text, tree, commit: text.optional() }),
  /** Later steps build on this one too, but it waits for a person or rests on a step that does. */
  z.object({ type: z.literal('kept-provisionally'), step: text, tree, commit: text.optional() }),
  /** The step's work was merged before this run. `verdict` says what its checks require of later steps. */
  z.object({
    type: z.literal('skipped'),
    step: text,
    verdict: verdictSchema.extend({ stale: staleChecksSchema.optional() }),
  }),
  z.object({
    type: z.literal('halted'),
    step: text.optional(),
    message: text,
    ref: text.optional(),
    /** Set when nothing went wrong: the user asked for it. */
    stopped: z.boolean().optional(),
  }),
  z.object({ type: z.literal('voided'), message: text }),
  z.object({ type: z.literal('finished') }),
])

const stamp = z.object({ sequence: z.number(), at: z.iso.datetime() })
// An intersection of the two would read a journal several times more slowly.
const [first, ...others] = eventSchema.options
const stamped = (option: z.ZodObject) => option.extend(stamp.shape)
const union: z.ZodType = z.discriminatedUnion('type', [stamped(first), ...others.map(stamped)])
export const recordedEventSchema = union as z.ZodType<RecordedEvent>

export type JournalEvent = z.infer<typeof eventSchema>
export type RecordedEvent = JournalEvent & z.infer<typeof stamp>
export type EventOf<Type extends JournalEvent['type']> = Extract<JournalEvent, { type: Type }> & z.infer<typeof stamp>
