import { z } from 'zod'
import { CannotRunError, Interrupted, oneLine } from '../../support/index.js'
import { converse, type Testers } from './testers.js'

export const criterionSchema = z.object({
  text: z.string(),
  /** Whether nobody wrote it, but any user would expect it. */
  isImplied: z.boolean(),
})
export type Criterion = z.infer<typeof criterionSchema>

const mostCriteria = 40
/** A list that is somewhat too long is taken whole, since dropping a criterion could hide a bug. */
const refusedAbove = { criteria: 5 * mostCriteria, characters: 2000 }

const proposed = z.object({
  text: z
    .string()
    .refine((text) => text.trim() !== '', 'A criterion may not be blank.')
    .refine((text) => text.length <= refusedAbove.characters, 'Keep each criterion to one sentence.'),
  implied: z.boolean().optional().describe('true if the requirements do not say it'),
})
const proposals = z
  .array(proposed)
  .min(1)
  .refine(({ length }) => length <= refusedAbove.criteria, `Give at most ${mostCriteria} criteria.`)
const tools = {
  set_criteria: z.object({ criteria: proposals }).describe('Fix the acceptance criteria.'),
}

const system = `You turn requirements for a web app into acceptance criteria. Testers will try each in a browser, knowing nothing of the code.
- Cover every requirement. Each criterion is one behaviour that can be seen on a page, in one sentence that stands alone.
- Include the boundaries of every number or rule.
- Add what any user of these features would expect though nobody wrote it, and mark it implied: undo also undoes formatting, a counter follows its list, saved data is there after a reload. Leave out matters of taste.
- Invent no wording, layout or feature.
- Give at most ${mostCriteria}. Answer by calling set_criteria.`

const forChange = `These requirements describe one change to an existing app. List only what the change makes true: every criterion must be false before it.`

/**
 * Fixes the criteria from the requirements alone, so that nothing the app does or says can bend them. That may take half
 * of `timeoutMs`. `outage` says why there are none.
 */
export async function writeCriteria(
  testers: Testers,
  requirements: string,
  { isChange = false, timeoutMs, signal }: { isChange?: boolean; timeoutMs: number; signal?: AbortSignal },
): Promise<{ criteria?: Criterion[]; outage?: string }> {
  const prompt = `${isChange ? `${forChange}\n\n` : ''}Requirements:\n\n${requirements}`
  const timeout = AbortSignal.timeout(Math.ceil(timeoutMs / 2))
  const inTime = AbortSignal.any([timeout, ...(signal ? [signal] : [])])
  try {
    const question = { system, prompt, tools, rotation: 0, signal: inTime }
    const { input } = await converse(testers, ({ ask }) => ask({ task: 'criteria', ...question }))
    const distinct = new Map(input.criteria.map(({ text, implied = false }) => [oneLine(text), implied]))
    return { criteria: [...distinct].map(([text, isImplied]) => ({ text, isImplied })) }
  } catch (error) {
    if (signal?.aborted) throw new Interrupted()
    if (error instanceof CannotRunError) return { outage: error.message }
    if (!timeout.aborted) throw error
    return { outage: 'Time ran out before any criteria were written.' }
  }
}
